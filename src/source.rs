//! From the bytes of a file to source text.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use encoding_rs::DecoderResult;

use crate::Error;

/// A text encoding, parsed from any of the labels that browsers know. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Encoding {
        Encoding(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Encoding, &'static str> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Encoding)
            .ok_or("expected a label such as utf-8, utf-16le, windows-1252 or shift_jis")
    }
}

/// Reads a file, or standard input for `-`. A byte order mark overrides `encoding`.
pub fn read_source(path: &Path, encoding: Encoding) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let mut decoder = encoding.0.new_decoder();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.expect("the bytes fit in memory"));
    match decoder.decode_to_string_without_replacement(&bytes, &mut text, true) {
        (DecoderResult::Malformed(bad, after), read) => Err(Error::Encoding {
            path: path.to_owned(),
            encoding: decoder.encoding().name(),
            offset: read.saturating_sub(usize::from(bad + after)),
        }),
        _ => {
            text.shrink_to_fit();
            Ok(text)
        }
    }
}
