//! Parsing and changing URLs.

use tierup_vm::{Call, Intrinsic, JsResult, Member, Value, Vm};
use url::{Url, form_urlencoded, quirks};

use super::text_array;
use crate::host::{from_text, to_text};

type Getter = fn(&Url) -> &str;
/// A setter that refuses its value leaves the URL as it was.
type Setter = fn(&mut Url, &str);

const PARTS: [(&str, Getter, Setter); 9] = [
    ("protocol", quirks::protocol, |url, text| _ = quirks::set_protocol(url, text)),
    ("username", quirks::username, |url, text| _ = quirks::set_username(url, text)),
    ("password", quirks::password, |url, text| _ = quirks::set_password(url, text)),
    ("host", quirks::host, |url, text| _ = quirks::set_host(url, text)),
    ("hostname", quirks::hostname, |url, text| _ = quirks::set_hostname(url, text)),
    ("port", quirks::port, |url, text| _ = quirks::set_port(url, text)),
    ("pathname", quirks::pathname, quirks::set_pathname),
    ("search", quirks::search, quirks::set_search),
    ("hash", quirks::hash, quirks::set_hash),
];

pub(super) static URLS: Intrinsic = Intrinsic::object(
    "urls",
    &[
        Member::method("partNames", 0, |vm, _| text_array(vm, PARTS.map(|(name, ..)| name))),
        Member::method("parse", 2, parse),
        Member::method("change", 3, change),
        Member::method("parseQuery", 1, |vm, call| {
            let query = to_text(vm, call.arg(0))?;
            text_array(vm, form_urlencoded::parse(query.as_bytes()).flat_map(<[_; 2]>::from))
        }),
        Member::method("escapeQuery", 1, |vm, call| {
            let text = to_text(vm, call.arg(0))?;
            from_text(vm, &form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>())
        }),
    ],
);

/// `[...parts, href, origin]`, or `undefined` for what is not a URL.
fn describe(vm: &mut Vm, url: Result<Url, url::ParseError>) -> JsResult<Value> {
    let Ok(url) = url else { return Ok(Value::UNDEFINED) };
    let origin = quirks::origin(&url);
    text_array(vm, PARTS.iter().map(|(_, get, _)| get(&url)).chain([url.as_str(), &origin]))
}

/// `(text, base or undefined)`
fn parse(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let text = to_text(vm, call.arg(0))?;
    let base = (!call.arg(1).is_undefined()).then(|| to_text(vm, call.arg(1))).transpose()?;
    describe(vm, base.map_or_else(|| Url::parse(&text), |base| Url::parse(&base)?.join(&text)))
}

/// `(href, index of the part, text)`
fn change(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (mut url, text) = (Url::parse(&to_text(vm, call.arg(0))?), to_text(vm, call.arg(2))?);
    let (.., set) = PARTS.get(call.arg(1).to_uint32(vm)? as usize).ok_or_else(|| vm.type_error("Invalid URL part"))?;
    url.iter_mut().for_each(|url| set(url, &text));
    describe(vm, url)
}
