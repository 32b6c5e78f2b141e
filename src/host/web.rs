//! The globals that browsers and Node.js have in common.

use tierup_vm::Member;

use super::internal::{CLONE, ENCODING, URL, lazy_global};
use super::natives::text::{atob, btoa};

pub(super) static GLOBALS: [Member; 7] = [
    Member::method("atob", 1, atob),
    Member::method("btoa", 1, btoa),
    lazy_global!("structuredClone", CLONE),
    lazy_global!("TextEncoder", ENCODING, "TextEncoder"),
    lazy_global!("TextDecoder", ENCODING, "TextDecoder"),
    lazy_global!("URL", URL, "URL"),
    lazy_global!("URLSearchParams", URL, "URLSearchParams"),
];
