//! A checked pattern, shared by every object with the same source and flags, so that they warm up together.

use rustc_hash::FxHashMap;
use tierup_regexp::{Flags, Regex};
use tierup_vm::{
    Attributes, Chars, Gc, JsResult, JsString, Kind, PerRealm, PropertyKey, Shape, Trace, Tracer, Value, Vm,
};

use super::PATTERN;

/// The cache keeps between one and two times this many of the patterns last asked for, unless they are large.
const GENERATION: usize = 512;
/// What the cache keeps counts as live, so a generation also ends at this fraction of the heap's limit.
const GENERATIONS_PER_HEAP: usize = 16;

/// A rough figure for the memory of a compiled pattern, for each unit of its size.
const BYTES_PER_UNIT: usize = 64;
/// An error shows no more of a pattern than this.
const MAX_SHOWN_LENGTH: usize = 1 << 12;

pub struct Pattern {
    pub regex: Regex,
    pub source: JsString,
    /// The shape of a match's `groups`, if there are names.
    pub groups_shape: Option<Shape>,
}

impl Trace for Pattern {
    fn trace(&self, tracer: &mut Tracer) {
        (self.source, self.groups_shape).trace(tracer);
        tracer.count_external(self.bytes());
    }
}

type Patterns = FxHashMap<(PropertyKey, Flags), Gc<Pattern>>;

#[derive(Default)]
struct Cache {
    recent: Patterns,
    recent_bytes: usize,
    older: Patterns,
}

impl Trace for Cache {
    fn trace(&self, tracer: &mut Tracer) {
        for ((source, _), pattern) in self.recent.iter().chain(&self.older) {
            source.trace(tracer);
            pattern.trace(tracer);
        }
    }
}

static CACHE: PerRealm = PerRealm::new(|vm| Gc::new(&vm.heap, Cache::default()).into());

impl Pattern {
    /// The pattern of a regular expression object.
    #[inline(always)]
    pub fn of(value: Value) -> Option<Gc<Pattern>> {
        value.as_kind(Kind::RegExp)?.field(PATTERN).as_gc()
    }

    #[inline(always)]
    pub fn flags(&self) -> Flags {
        self.regex.flags()
    }

    fn bytes(&self) -> usize {
        BYTES_PER_UNIT * self.regex.size()
    }

    /// The conversions and checks of <https://tc39.es/ecma262/#sec-regexpinitialize>.
    pub fn from_values(vm: &mut Vm, source: Value, flags: Value) -> JsResult<Gc<Pattern>> {
        let mut text =
            |value: Value| if value.is_undefined() { Ok(JsString::empty(vm)) } else { value.to_js_string(vm) };
        let (source, letters) = (text(source)?, text(flags)?);
        match Flags::parse(&letters.chars().to_utf16()) {
            Ok(flags) => Pattern::get(vm, source, flags),
            Err(error) => Err(vm.syntax_error(format!("{error}: '{letters}'"))),
        }
    }

    pub fn get(vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<Gc<Pattern>> {
        let cache: Gc<Cache> = vm.per_realm(&CACHE).as_gc().expect("the definition makes a cache");
        let key = (PropertyKey::from_string(vm, source), flags);
        if let Some(&pattern) = cache.recent.get(&key) {
            return Ok(pattern);
        }
        let pattern = cache.older.get(&key).copied().map_or_else(|| Pattern::new(vm, source.intern(vm), flags), Ok)?;
        let mut cache = cache.edit();
        if cache.recent.len() == GENERATION
            || cache.recent_bytes > vm.backend.settings().gc_max_bytes / GENERATIONS_PER_HEAP
        {
            (cache.older, cache.recent_bytes) = (std::mem::take(&mut cache.recent), 0);
        }
        cache.recent_bytes += pattern.bytes();
        cache.recent.insert(key, pattern);
        Ok(pattern)
    }

    fn new(vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<Gc<Pattern>> {
        if source.len() <= Regex::MAX_SIZE {
            vm.check_room(BYTES_PER_UNIT * source.len())?;
        }
        let start = |length: usize| source.chars().slice(0..source.len().min(length));
        let regex = Regex::new(&start(Regex::MAX_SIZE + 1).to_utf16(), flags).map_err(|error| {
            let (shown, dots) = (start(MAX_SHOWN_LENGTH), if source.len() > MAX_SHOWN_LENGTH { "..." } else { "" });
            vm.syntax_error(format!("Invalid regular expression: /{shown}{dots}/{flags}: {error}"))
        })?;
        let bytes = BYTES_PER_UNIT * regex.size();
        vm.check_room(bytes)?;
        let groups_shape = (!regex.names().is_empty()).then(|| {
            let root = Shape::root(vm, Kind::Object, None, regex.names().len().min(16) as u8);
            regex.names().iter().fold(root, |shape, group| {
                shape.with_property(vm, PropertyKey::from_chars(vm, Chars::Utf16(&group.name)), Attributes::PLAIN)
            })
        });
        vm.heap.add_external(bytes);
        Ok(Gc::new(&vm.heap, Pattern { regex, source, groups_shape }))
    }
}
