//! `Uint8Array` to and from base64 and hexadecimal.
//!
//! <https://tc39.es/ecma262/#sec-uint8array>

use std::borrow::Cow;

use base64::Engine;
use base64::engine::Config;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};
use tierup_vm::{Call, Chars, JsResult, JsString, Kind, Member, Object, Value, Vm, key};

use crate::binary::{View, new_uint8_array};
use crate::options::{self, choice};

pub(super) static STATICS: [Member; 2] = [
    Member::method("fromBase64", 1, |vm, call| to_new_array(vm, call, Format::base64)),
    Member::method("fromHex", 1, |vm, call| to_new_array(vm, call, Format::hex)),
];

pub(super) static METHODS: [Member; 4] = [
    Member::method("toBase64", 0, to_base64),
    Member::method("setFromBase64", 1, |vm, call| into_this(vm, call, Format::base64)),
    Member::method("toHex", 0, to_hex),
    Member::method("setFromHex", 1, |vm, call| into_this(vm, call, Format::hex)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

enum Format {
    Hex,
    Base64 { is_url_safe: bool, last_chunk: LastChunk },
}

/// Reads a format's options.
type ReadFormat = fn(&mut Vm, Value) -> JsResult<Format>;

/// What was decoded, up to the end or the first error.
#[derive(Default)]
struct Decoded {
    read: usize,
    bytes: Vec<u8>,
}

fn is_url_safe(vm: &mut Vm, options: Value) -> JsResult<bool> {
    choice(vm, options, key!(vm, "alphabet"), &[("base64", false), ("base64url", true)])
}

impl Format {
    fn hex(_: &mut Vm, _: Value) -> JsResult<Format> {
        Ok(Format::Hex)
    }

    fn base64(vm: &mut Vm, options: Value) -> JsResult<Format> {
        let is_url_safe = is_url_safe(vm, options)?;
        let choices = [
            ("loose", LastChunk::Loose),
            ("strict", LastChunk::Strict),
            ("stop-before-partial", LastChunk::StopBeforePartial),
        ];
        Ok(Format::Base64 { is_url_safe, last_chunk: choice(vm, options, key!(vm, "lastChunkHandling"), &choices)? })
    }

    /// Decodes up to `room` bytes, and gives them to `keep` even if the text then turns out to be malformed.
    fn decode<R>(
        &self,
        vm: &mut Vm,
        text: JsString,
        room: usize,
        keep: impl FnOnce(&mut Vm, Decoded) -> JsResult<R>,
    ) -> JsResult<R> {
        let text: Cow<'_, [u8]> = match text.chars() {
            Chars::Latin1(bytes) => bytes.into(),
            Chars::Utf16(units) => units.iter().map(|&unit| u8::try_from(unit).unwrap_or(u8::MAX)).collect(),
        };
        let mut decoded = Decoded { read: 0, bytes: Vec::with_capacity(room.min(text.len())) };
        let (name, outcome) = match *self {
            Format::Hex => ("hexadecimal", decoded.hex(&text, room)),
            Format::Base64 { is_url_safe, last_chunk } => {
                ("base64", decoded.base64(&text, room, is_url_safe, last_chunk))
            }
        };
        let read = decoded.read;
        let kept = keep(vm, decoded)?;
        outcome
            .map(|()| kept)
            .ok_or_else(|| vm.syntax_error(format!("The text is not valid {name} after position {read}")))
    }
}

impl Decoded {
    fn hex(&mut self, text: &[u8], room: usize) -> Option<()> {
        let (pairs, []) = text.as_chunks::<2>() else { return None };
        for pair in pairs.iter().take(room) {
            let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
            self.bytes.push((high? << 4 | low?) as u8);
            self.read += 2;
        }
        Some(())
    }

    /// <https://tc39.es/ecma262/#sec-frombase64>
    fn base64(&mut self, text: &[u8], room: usize, is_url_safe: bool, last_chunk: LastChunk) -> Option<()> {
        // Whole chunks with no white space, short of the last, go in bulk.
        let chunks = (text.len().saturating_sub(1) / 4).min(room / 3);
        let engine = if is_url_safe { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD };
        match engine.decode_vec(&text[..4 * chunks], &mut self.bytes) {
            Ok(()) => self.read = 4 * chunks,
            Err(_) => self.bytes.clear(),
        }

        let mut rest = text.iter().enumerate().skip(self.read).filter(|(_, byte)| !byte.is_ascii_whitespace());
        let (mut bits, mut count) = (0_u32, 0);
        let padding = loop {
            let left = room - self.bytes.len();
            let (index, digit) = match (rest.next(), is_url_safe) {
                _ if left == 0 => return Some(()),
                (None, _) => break 0,
                (Some((_, b'=')), _) => {
                    break rest.try_fold(1, |padding, (_, &byte)| (byte == b'=').then_some(padding + 1))?;
                }
                (Some((index, byte @ b'A'..=b'Z')), _) => (index, byte - b'A'),
                (Some((index, byte @ b'a'..=b'z')), _) => (index, byte - b'a' + 26),
                (Some((index, byte @ b'0'..=b'9')), _) => (index, byte - b'0' + 52),
                (Some((index, b'+')), false) | (Some((index, b'-')), true) => (index, 62),
                (Some((index, b'/')), false) | (Some((index, b'_')), true) => (index, 63),
                _ => return None,
            };
            if count > left {
                return Some(());
            }
            (bits, count) = (bits << 6 | u32::from(digit), count + 1);
            if count == 4 {
                self.bytes.extend_from_slice(&bits.to_be_bytes()[1..]);
                (self.read, bits, count) = (index + 1, 0, 0);
            }
        };
        match (count, padding, last_chunk) {
            (0, 0, _) => {}
            (_, 0, LastChunk::StopBeforePartial) | (2, 1, LastChunk::StopBeforePartial) => return Some(()),
            (2 | 3, 0, LastChunk::Loose) | (2, 2, _) | (3, 1, _) => {
                let bytes = (bits << (6 * (4 - count))).to_be_bytes();
                (last_chunk != LastChunk::Strict || bytes[count] == 0).then(|| self.bytes.extend(&bytes[1..count]))?;
            }
            _ => return None,
        }
        self.read = text.len();
        Some(())
    }
}

fn this_bytes(vm: &mut Vm, call: &Call<'_>) -> JsResult<View> {
    call.receiver(vm, Kind::Uint8Array).map(View)
}

fn text_argument(vm: &mut Vm, call: &Call<'_>) -> JsResult<JsString> {
    call.arg(0).as_string().ok_or_else(|| vm.type_error(format!("{} is not a string", call.arg(0))))
}

fn to_new_array(vm: &mut Vm, call: &Call<'_>, format: ReadFormat) -> JsResult<Value> {
    let text = text_argument(vm, call)?;
    format(vm, call.arg(1))?.decode(vm, text, usize::MAX, |vm, decoded| Ok(new_uint8_array(vm, &decoded.bytes)?.into()))
}

fn into_this(vm: &mut Vm, call: &Call<'_>, format: ReadFormat) -> JsResult<Value> {
    let (array, text) = (this_bytes(vm, call)?, text_argument(vm, call)?);
    let format = format(vm, call.arg(1))?;
    let room = array.checked_length(vm)?;
    format.decode(vm, text, room, |vm, decoded| {
        array.bytes()[..decoded.bytes.len()].copy_from_slice(&decoded.bytes);
        let result = Object::new(vm);
        result.create_data_property_or_throw(vm, key!(vm, "read"), decoded.read)?;
        result.create_data_property_or_throw(vm, key!(vm, "written"), decoded.bytes.len())?;
        Ok(result.into())
    })
}

fn to_base64(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let array = this_bytes(vm, call)?;
    let engine =
        match (is_url_safe(vm, call.arg(0))?, options::get(vm, call.arg(0), key!(vm, "omitPadding"))?.to_boolean()) {
            (false, false) => &STANDARD,
            (false, true) => &STANDARD_NO_PAD,
            (true, false) => &URL_SAFE,
            (true, true) => &URL_SAFE_NO_PAD,
        };
    let count = array.checked_length(vm)?;
    let length = base64::encoded_len(count, engine.config().encode_padding()).unwrap_or(usize::MAX);
    new_text(vm, length, |text| _ = engine.encode_slice(&array.bytes()[..count], text))
}

fn to_hex(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let array = this_bytes(vm, call)?;
    let length = 2 * array.checked_length(vm)?;
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    new_text(vm, length, |text| {
        let pairs = text.as_chunks_mut().0.iter_mut().zip(array.bytes());
        pairs.for_each(|(pair, &mut byte)| *pair = [digit(byte >> 4), digit(byte & 15)]);
    })
}

fn new_text(vm: &mut Vm, length: usize, fill: impl FnOnce(&mut [u8])) -> JsResult<Value> {
    if length > JsString::MAX_LENGTH {
        return Err(vm.string_too_long());
    }
    vm.check_room(length)?;
    Ok(JsString::from_latin1_with(vm, length, fill).into())
}
