//! The properties that `\p{…}` can name. Finding one is cheap; listing its members is not, so they are two steps.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, CodePointSetDataBorrowed, EmojiSetData, PropertyParser};

use crate::char_set::{CharSet, MAX_CODE_POINT};

pub enum Property {
    UpTo(u32),
    Binary(CodePointSetDataBorrowed<'static>),
    Category(GeneralCategoryGroup),
    Script(Script),
    ScriptExtensions(Script),
    /// A property of strings: one kind of emoji, or all of them.
    Emoji(Option<EmojiKind>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum EmojiKind {
    Basic,
    Keycap,
    Flag,
    Modifier,
    Tag,
    Joined,
}

impl Property {
    /// `text` is what stands between the braces.
    pub fn find(text: &str) -> Option<Property> {
        let category = |name| PropertyParser::<GeneralCategoryGroup>::new().get_strict(name).map(Property::Category);
        // ICU also names the ISO 15924 scripts that Unicode has not encoded.
        let script = |name| {
            let script = PropertyParser::<Script>::new().get_strict(name)?;
            CodePointMapData::<Script>::new().iter_ranges_for_value(script).next().map(|_| script)
        };
        match text.split_once('=') {
            Some(("General_Category" | "gc", value)) => category(value),
            Some(("Script" | "sc", value)) => script(value).map(Property::Script),
            Some(("Script_Extensions" | "scx", value)) => script(value).map(Property::ScriptExtensions),
            Some(_) => None,
            None => Some(match text {
                "Any" => Property::UpTo(MAX_CODE_POINT),
                "ASCII" => Property::UpTo(0x7F),
                "Assigned" => Property::Category(GeneralCategoryGroup::Unassigned.complement()),
                "space" => return Property::find("White_Space"),
                "RGI_Emoji" => Property::Emoji(None),
                "Basic_Emoji" => Property::Emoji(Some(EmojiKind::Basic)),
                "Emoji_Keycap_Sequence" => Property::Emoji(Some(EmojiKind::Keycap)),
                "RGI_Emoji_Flag_Sequence" => Property::Emoji(Some(EmojiKind::Flag)),
                "RGI_Emoji_Modifier_Sequence" => Property::Emoji(Some(EmojiKind::Modifier)),
                "RGI_Emoji_Tag_Sequence" => Property::Emoji(Some(EmojiKind::Tag)),
                "RGI_Emoji_ZWJ_Sequence" => Property::Emoji(Some(EmojiKind::Joined)),
                _ => category(text).or(CodePointSetData::new_for_ecma262(text.as_bytes()).map(Property::Binary))?,
            }),
        }
    }

    pub fn is_of_strings(&self) -> bool {
        matches!(self, Property::Emoji(_))
    }

    /// Listing a category or script walks all of Unicode, so it is done once for each `name`.
    pub fn code_points(&self, name: String) -> CharSet {
        static LISTED: Mutex<BTreeMap<String, CharSet>> = Mutex::new(BTreeMap::new());
        LISTED.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(|| self.list()).clone()
    }

    fn list(&self) -> CharSet {
        match *self {
            Property::UpTo(last) => collect([0..=last].into_iter()),
            Property::Binary(set) => collect(set.iter_ranges()),
            Property::Category(group) => {
                collect(CodePointMapData::<GeneralCategory>::new().iter_ranges_for_group(group))
            }
            Property::Script(script) => collect(CodePointMapData::<Script>::new().iter_ranges_for_value(script)),
            Property::ScriptExtensions(script) => {
                collect(ScriptWithExtensions::new().get_script_extensions_ranges(script))
            }
            Property::Emoji(None | Some(EmojiKind::Basic)) => {
                let basic = EmojiSetData::new::<BasicEmoji>().static_to_owned();
                collect(basic.to_code_point_inversion_list_string_list().code_points().iter_ranges())
            }
            Property::Emoji(_) => CharSet::default(),
        }
    }

    /// The members that are longer than one code point.
    pub fn strings(&self) -> Vec<Vec<u32>> {
        let Property::Emoji(wanted) = *self else { return Vec::new() };
        emojis::iter()
            .flat_map(|emoji| emoji.skin_tones().map_or_else(|| vec![emoji], Iterator::collect))
            .map(|emoji| emoji.as_str().chars().map(u32::from).collect::<Vec<_>>())
            .filter(|string| string.len() > 1 && wanted.is_none_or(|kind| kind == EmojiKind::of(string)))
            .collect()
    }
}

impl EmojiKind {
    fn of(string: &[u32]) -> EmojiKind {
        match string {
            _ if string.contains(&0x200D) => EmojiKind::Joined,
            [.., 0x20E3] => EmojiKind::Keycap,
            [.., 0x1F1E6..=0x1F1FF] => EmojiKind::Flag,
            [.., 0x1F3FB..=0x1F3FF] => EmojiKind::Modifier,
            [.., 0xE007F] => EmojiKind::Tag,
            _ => EmojiKind::Basic,
        }
    }
}

fn collect(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> CharSet {
    CharSet::new(ranges.map(RangeInclusive::into_inner).collect::<Vec<_>>())
}
