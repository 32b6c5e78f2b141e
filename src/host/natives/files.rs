//! Reading files and folders, with the errors that Node.js gives.

use std::io::{self, ErrorKind, Read};
use std::time::UNIX_EPOCH;

use tierup_builtins::binary::new_uint8_array;
use tierup_vm::{Call, Intrinsic, JsResult, Member, Object, Value, Vm};

use super::text_array;
use crate::host::modules::resolve::coded_error;
use crate::host::{from_text, to_text};

pub(super) static FILES: Intrinsic = Intrinsic::object(
    "files",
    &[
        Member::method("read", 1, |vm, call| {
            let bytes = with_path(vm, call, "open", |path| std::fs::read(path))?;
            Ok(new_uint8_array(vm, &bytes)?.into())
        }),
        Member::method("readInput", 0, |vm, call| {
            let mut bytes = Vec::new();
            with_path(vm, call, "read", |_| io::stdin().read_to_end(&mut bytes))?;
            Ok(new_uint8_array(vm, &bytes)?.into())
        }),
        Member::method("status", 1, status),
        Member::method("list", 1, |vm, call| {
            let list = |path: &str| std::fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect();
            let mut names: Vec<_> = with_path(vm, call, "scandir", list)?;
            names.sort();
            text_array(vm, names.iter().map(|name| name.to_string_lossy()))
        }),
        Member::method("realPath", 1, |vm, call| {
            let path = with_path(vm, call, "realpath", |path| std::fs::canonicalize(path))?;
            from_text(vm, &path.to_string_lossy())
        }),
    ],
);

fn with_path<T>(vm: &mut Vm, call: &Call<'_>, action: &str, run: impl FnOnce(&str) -> io::Result<T>) -> JsResult<T> {
    let path = to_text(vm, call.arg(0))?;
    run(&path).map_err(|error| {
        let (code, cause) = match error.kind() {
            ErrorKind::NotFound => ("ENOENT", "no such file or directory".to_owned()),
            ErrorKind::PermissionDenied => ("EACCES", "permission denied".to_owned()),
            ErrorKind::IsADirectory => ("EISDIR", "illegal operation on a directory".to_owned()),
            ErrorKind::NotADirectory => ("ENOTDIR", "not a directory".to_owned()),
            _ => ("EIO", error.to_string()),
        };
        coded_error(vm, code, &format!("{code}: {cause}, {action} '{path}'"))
    })
}

/// `[size, modified in milliseconds, is a file, is a folder]`
fn status(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let status = with_path(vm, call, "stat", |path| std::fs::metadata(path))?;
    let modified = status.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let milliseconds = modified.as_secs_f64() * 1e3;
    let values = [status.len().into(), milliseconds.into(), status.is_file().into(), status.is_dir().into()];
    Ok(Object::new_array(vm, &values).into())
}
