//! Between strings and bytes: text encodings and Base64.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::{Decoder, DecoderResult, Encoding};
use tierup_builtins::binary::{bytes_of, new_uint8_array};
use tierup_vm::{Attributes, Call, Chars, ErrorKind, Intrinsic, JsResult, JsString, Member, Object, Throw, Value, Vm};
use tierup_vm::{key, trace_fields};

use crate::host::{from_text, to_text};

pub(super) static TEXT: Intrinsic = Intrinsic::object(
    "text",
    &[
        Member::method("encodeUtf8", 1, |vm, call| {
            let text = to_text(vm, call.arg(0))?;
            Ok(new_uint8_array(vm, text.as_bytes())?.into())
        }),
        Member::method("decodeUtf8", 1, |vm, call| {
            bytes(vm, call.arg(0)).and_then(|bytes| from_text(vm, &String::from_utf8_lossy(bytes)))
        }),
        Member::method("decodeLatin1", 1, |vm, call| {
            bytes(vm, call.arg(0)).and_then(|bytes| string(vm, Chars::Latin1(bytes)))
        }),
        Member::method("encodingName", 1, |vm, call| {
            encoding(vm, call.arg(0)).and_then(|encoding| from_text(vm, &encoding.name().to_lowercase()))
        }),
        Member::method("newDecoder", 2, new_decoder),
        Member::method("decode", 4, decode),
    ],
);

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

struct TextDecoder(Decoder);
trace_fields!(TextDecoder {});

fn bytes<'a>(vm: &mut Vm, value: Value) -> JsResult<&'a [u8]> {
    Ok(bytes_of(value).ok_or_else(|| vm.type_error(format!("{value} is not an ArrayBuffer or a view of one")))?)
}

fn string(vm: &mut Vm, chars: Chars<'_>) -> JsResult<Value> {
    if chars.len() > JsString::MAX_LENGTH { Err(vm.string_too_long()) } else { Ok(JsString::new(vm, chars).into()) }
}

fn encoding(vm: &mut Vm, label: Value) -> JsResult<&'static Encoding> {
    let label = to_text(vm, label)?;
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| vm.range_error(format!("The \"{label}\" encoding is not supported")))
}

/// `(label, keeps a byte order mark)`
fn new_decoder(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let encoding = encoding(vm, call.arg(0))?;
    let decoder = match call.arg(1).to_boolean() {
        true => encoding.new_decoder_without_bom_handling(),
        false => encoding.new_decoder_with_bom_removal(),
    };
    Ok(Object::new_host(vm, None, TextDecoder(decoder)).into())
}

/// `(decoder, bytes, is the last piece, is fatal)`. A decoder is not used again after its last piece.
fn decode(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let decoder =
        call.arg(0).as_object().and_then(Object::host_data::<TextDecoder>).expect("the host passes a decoder");
    let (input, is_last, decoder) = (bytes(vm, call.arg(1))?, call.arg(2).to_boolean(), &mut decoder.edit().0);
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(input.len()).expect("the bytes fit in memory"));
    if !call.arg(3).to_boolean() {
        // The string has room for all of it, and errors are replaced.
        let _ = decoder.decode_to_string(input, &mut text, is_last);
    } else if let (DecoderResult::Malformed(..), _) =
        decoder.decode_to_string_without_replacement(input, &mut text, is_last)
    {
        let name = decoder.encoding().name().to_lowercase();
        return Err(vm.type_error(format!("The encoded data was not valid for encoding {name}")));
    }
    from_text(vm, &text)
}

fn invalid_character(vm: &mut Vm) -> Throw {
    let error = vm.new_error(ErrorKind::Error, "Invalid character");
    error.put(vm, key!(vm, "name"), JsString::from_str(vm, "InvalidCharacterError"), Attributes::HIDDEN);
    vm.throw(error)
}

pub fn btoa(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let bytes: Result<Vec<u8>, _> = call.arg(0).to_js_string(vm)?.chars().units().map(u8::try_from).collect();
    bytes.map_err(|_| invalid_character(vm)).and_then(|bytes| from_text(vm, &BASE64.encode(bytes)))
}

pub fn atob(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let text = to_text(vm, call.arg(0))?.replace(|character: char| character.is_ascii_whitespace(), "");
    let bytes = BASE64.decode(&text).ok().filter(|_| !text.ends_with('=') || text.len() % 4 == 0);
    bytes.ok_or_else(|| invalid_character(vm)).and_then(|bytes| string(vm, Chars::Latin1(&bytes)))
}
