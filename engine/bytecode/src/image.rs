//! A whole file's bytecode as bytes, for the code cache.
//!
//! An image holds every function, so that running from one needs no parser and no scopes. Each function is decoded when
//! it is first called. A direct `eval` does need its scopes, so a file that has one has no image.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::module::{Import, IndirectExport, LocalExport, ModuleRequest};
use crate::{
    Access, Body, Bytecode, CompileOptions, FunctionFlags, FunctionInfo, ModuleInfo, Source, StackLimit, Text,
};

/// What compiling a file gives.
pub trait Program: Sized {
    /// All of it but its function.
    type Rest: DeserializeOwned;

    fn parts(&self) -> (&Rc<FunctionInfo>, impl Serialize);
    fn from_parts(function: Rc<FunctionInfo>, rest: Self::Rest) -> Self;
}

impl Program for Rc<FunctionInfo> {
    type Rest = ();

    fn parts(&self) -> (&Rc<FunctionInfo>, impl Serialize) {
        (self, ())
    }

    fn from_parts(function: Rc<FunctionInfo>, (): ()) -> Self {
        function
    }
}

impl Program for ModuleInfo {
    type Rest = (Vec<ModuleRequest>, Vec<Import>, Vec<LocalExport>, Vec<IndirectExport>, Vec<usize>, u32, bool);

    fn parts(&self) -> (&Rc<FunctionInfo>, impl Serialize) {
        let ModuleInfo {
            function,
            requests,
            imports,
            local_exports,
            indirect_exports,
            star_exports,
            slot_count,
            has_await,
        } = self;
        (function, (requests, imports, local_exports, indirect_exports, star_exports, slot_count, has_await))
    }

    fn from_parts(function: Rc<FunctionInfo>, rest: Self::Rest) -> Self {
        let (requests, imports, local_exports, indirect_exports, star_exports, slot_count, has_await) = rest;
        ModuleInfo { function, requests, imports, local_exports, indirect_exports, star_exports, slot_count, has_await }
    }
}

/// A [`FunctionInfo`] whose body is the image's record of this number.
#[derive(Serialize, Deserialize)]
struct Header {
    name: Text,
    inferred_name: Option<Text>,
    length: u32,
    flags: u16,
    span: Range<u32>,
    record: usize,
}

impl Header {
    fn new(function: &FunctionInfo, record: usize) -> Header {
        let (name, inferred_name, span) =
            (function.name.clone(), function.inferred_name.clone(), function.span.clone());
        Header { name, inferred_name, length: function.length, flags: function.flags.bits(), span, record }
    }

    fn into_function(self, source: &Rc<Source>, image: &Rc<Image>) -> Rc<FunctionInfo> {
        let Header { name, inferred_name, length, flags, span, record } = self;
        let (flags, body) = (FunctionFlags::from_bits_retain(flags), Body::stored(image.clone(), record));
        Rc::new(FunctionInfo { source: source.clone(), name, inferred_name, length, flags, span, body })
    }
}

/// The bytes are a table of where each record starts, the file's own header, the rest of the program, and the records.
pub(crate) struct Image {
    bytes: Vec<u8>,
    /// Where the first record starts, and where each does from there.
    base: usize,
    starts: Vec<usize>,
}

impl Image {
    pub(crate) fn function(self: &Rc<Image>, source: &Rc<Source>, record: usize) -> Option<Bytecode> {
        let bytes = self.bytes.get(self.base + self.starts.get(record)?..)?;
        let (bytecode, inner): (Bytecode, Vec<Header>) = postcard::from_bytes(bytes).ok()?;
        Some(Bytecode { functions: inner.into_iter().map(|it| it.into_function(source, self)).collect(), ..bytecode })
    }
}

/// Compiles all of a program. Gives nothing if any of it is past a limit, is debuggable, or calls `eval` directly.
pub fn encode(program: &impl Program, stack_limit: usize) -> Option<Vec<u8>> {
    let ((file, rest), options) = (program.parts(), CompileOptions::new(StackLimit(stack_limit)));
    let (mut pending, mut starts, mut records) = (VecDeque::from([file.clone()]), Vec::new(), Vec::new());
    while let Some(function) = pending.pop_front() {
        let bytecode = function.compile(options).ok().filter(|it| it.eval_sites.is_empty() && it.stops.is_empty())?;
        starts.push(records.len());
        let numbered = bytecode.functions.iter().zip(starts.len() + pending.len()..);
        let inner: Vec<_> = numbered.map(|(function, record)| Header::new(function, record)).collect();
        records = postcard::to_extend(&(&bytecode, inner), records).ok()?;
        pending.extend(bytecode.functions);
    }
    let mut bytes = postcard::to_allocvec(&(starts, Header::new(file, 0), rest)).ok()?;
    bytes.append(&mut records);
    Some(bytes)
}

/// `bytes` must be what this very build's [`encode`] gave for the same text, since the VM trusts bytecode.
pub fn decode<P: Program>(source: &Rc<Source>, bytes: Vec<u8>) -> Option<P> {
    let ((starts, file, rest), records): ((_, Header, _), _) = postcard::take_from_bytes(&bytes).ok()?;
    let image = Rc::new(Image { base: bytes.len() - records.len(), starts, bytes });
    Some(P::from_parts(file.into_function(source, &image), rest))
}

impl Serialize for Access {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.bits().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Access {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Access, D::Error> {
        u8::deserialize(deserializer).map(Access::from_bits_retain)
    }
}
