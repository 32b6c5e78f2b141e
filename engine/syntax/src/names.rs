//! Interned identifiers. Reserved words are interned first, so one look-up both names a word and classifies it.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::token::KEYWORDS;

/// An identifier, a private name with its `#`, or a hidden variable. Only meaningful with the [`Names`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

macro_rules! known_names {
    ($($constant:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($constant),* }
        const KNOWN: &[&str] = &[$($text),*];
        impl Name {
            $(pub const $constant: Name = Name(KEYWORDS.len() as u32 + Known::$constant as u32);)*
        }
    };
}

// The order of the first two lines is relied on by the range tests below.
known_names! {
    IMPLEMENTS "implements" INTERFACE "interface" PACKAGE "package" PRIVATE "private" PROTECTED "protected"
    PUBLIC "public" STATIC "static" LET "let" YIELD "yield" AWAIT "await" ARGUMENTS "arguments" EVAL "eval"
    AS "as" ASYNC "async" FROM "from" GET "get" META "meta" OF "of" SET "set" TARGET "target" USING "using"
    CONSTRUCTOR "constructor" PRIVATE_CONSTRUCTOR "#constructor" PROTOTYPE "prototype" PROTO "__proto__"
    UNDEFINED "undefined" NAN "NaN" INFINITY "Infinity" LENGTH "length" APPLY "apply" CALL "call" SLICE "slice" EMPTY "" DEFAULT_EXPORT "*default*"
    THIS ".this" NEW_TARGET ".new.target" CALLEE ".callee" HOME ".home"
}

impl Name {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn is_reserved_in_strict_code(self) -> bool {
        (Name::IMPLEMENTS..=Name::YIELD).contains(&self)
    }

    /// Whether some context forbids this identifier as a reference or as a binding.
    pub(crate) fn is_restricted(self) -> bool {
        self <= Name::EVAL
    }

    pub(crate) fn is_eval_or_arguments(self) -> bool {
        self == Name::EVAL || self == Name::ARGUMENTS
    }
}

/// The first and the last eight bytes sit in the table, so that most words are recognised without touching their text.
struct Entry {
    ends: [u64; 2],
    length: u32,
    name: Name,
}

/// The names of one script and of the code it passes to direct `eval`.
pub struct Names {
    table: HashTable<Entry>,
    text: Vec<u8>,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// One word per name for the scope analysis. It is kept here so that parsing a small function of a large script
    /// does not pay for a table of all names.
    pub(crate) marks: Vec<u32>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names =
            Names { table: HashTable::with_capacity(112), text: Vec::new(), bounds: vec![0], marks: Vec::new() };
        for text in KEYWORDS.iter().map(|keyword| keyword.text()).chain(KNOWN.iter().copied()) {
            names.intern(text);
        }
        names
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_range(text.as_bytes(), 0, text.len())
    }

    /// Interns `source[start..end]`, which is UTF-8.
    #[inline]
    pub(crate) fn intern_range(&mut self, source: &[u8], start: usize, end: usize) -> Name {
        let word = &source[start..end];
        let prefix = match source[start..].first_chunk::<8>() {
            Some(chunk) if word.len() >= 8 => u64::from_le_bytes(*chunk),
            Some(chunk) => u64::from_le_bytes(*chunk) & ((1 << (8 * word.len())) - 1),
            None => word.iter().rev().fold(0, |prefix, &byte| prefix << 8 | u64::from(byte)),
        };
        let ends = [prefix, word.last_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk))];
        let hash = hash(ends, word);
        let found = self.table.find(hash, |entry| {
            entry.ends == ends
                && entry.length as usize == word.len()
                && (word.len() <= 16 || slice(&self.text, &self.bounds, entry.name) == word)
        });
        match found {
            Some(entry) => entry.name,
            None => self.insert(hash, ends, word),
        }
    }

    #[inline(never)]
    fn insert(&mut self, new_hash: u64, ends: [u64; 2], word: &[u8]) -> Name {
        let name = Name(self.marks.len() as u32);
        self.text.extend_from_slice(word);
        self.bounds.push(self.text.len() as u32);
        self.marks.push(0);
        let entry = Entry { ends, length: word.len() as u32, name };
        self.table
            .insert_unique(new_hash, entry, |entry| hash(entry.ends, slice(&self.text, &self.bounds, entry.name)));
        name
    }

    pub fn bytes(&self, name: Name) -> &[u8] {
        slice(&self.text, &self.bounds, name)
    }

    pub fn text(&self, name: Name) -> &str {
        str::from_utf8(self.bytes(name)).expect("names are interned from UTF-8")
    }

    pub fn is_private(&self, name: Name) -> bool {
        self.bytes(name).starts_with(b"#")
    }
}

fn slice<'a>(text: &'a [u8], bounds: &[u32], name: Name) -> &'a [u8] {
    &text[bounds[name.index()] as usize..bounds[name.index() + 1] as usize]
}

#[inline]
fn hash(ends: [u64; 2], word: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    ends.into_iter().for_each(|end| hasher.write_u64(end));
    if word.len() > 16 {
        word[8..word.len() - 1].as_chunks().0.iter().for_each(|piece| hasher.write_u64(u64::from_le_bytes(*piece)));
    }
    hasher.finish()
}
