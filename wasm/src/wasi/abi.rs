//! Preview 1's numbers and records, and checked access to the program's memory.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use cap_primitives::fs::{Metadata, MetadataExt, SystemTimeSpec};
use rustix::fs::FileType;

use crate::Store;
use crate::runtime::bounded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Errno(pub u16);

pub(super) type Outcome<T = ()> = Result<T, Errno>;

/// The host's errors, in the order of WASI's numbers from 1.
#[rustfmt::skip]
const HOST_ERRORS: [i32; 75] = {
    use libc::*;
    [
        E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, EALREADY, EBADF, EBADMSG, EBUSY, ECANCELED,
        ECHILD, ECONNABORTED, ECONNREFUSED, ECONNRESET, EDEADLK, EDESTADDRREQ, EDOM, EDQUOT, EEXIST, EFAULT, EFBIG,
        EHOSTUNREACH, EIDRM, EILSEQ, EINPROGRESS, EINTR, EINVAL, EIO, EISCONN, EISDIR, ELOOP, EMFILE, EMLINK, EMSGSIZE,
        EMULTIHOP, ENAMETOOLONG, ENETDOWN, ENETRESET, ENETUNREACH, ENFILE, ENOBUFS, ENODEV, ENOENT, ENOEXEC, ENOLCK,
        ENOLINK, ENOMEM, ENOMSG, ENOPROTOOPT, ENOSPC, ENOSYS, ENOTCONN, ENOTDIR, ENOTEMPTY, ENOTRECOVERABLE, ENOTSOCK,
        ENOTSUP, ENOTTY, ENXIO, EOVERFLOW, EOWNERDEAD, EPERM, EPIPE, EPROTO, EPROTONOSUPPORT, EPROTOTYPE, ERANGE, EROFS,
        ESPIPE, ESRCH, ESTALE, ETIMEDOUT, ETXTBSY, EXDEV,
    ]
};

impl Errno {
    pub const BAD_DESCRIPTOR: Errno = Errno(8);
    pub const FAULT: Errno = Errno(21);
    pub const INTERRUPTED: Errno = Errno(27);
    pub const INVALID: Errno = Errno(28);
    pub const IO: Errno = Errno(29);
    pub const NAME_TOO_LONG: Errno = Errno(37);
    pub const NOT_A_DIRECTORY: Errno = Errno(54);
    pub const NOT_A_SOCKET: Errno = Errno(57);
    pub const NOT_SUPPORTED: Errno = Errno(58);
    pub const NOT_SEEKABLE: Errno = Errno(70);
    pub const NOT_CAPABLE: Errno = Errno(76);
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        let position = |code| HOST_ERRORS.iter().position(|&known| known == code);
        match (error.raw_os_error(), error.kind()) {
            (Some(code), _) => position(code).map_or(Errno::IO, |index| Errno(index as u16 + 1)),
            // This is how a path that leads out of its folder is refused.
            (None, io::ErrorKind::PermissionDenied) => Errno::NOT_CAPABLE,
            (None, io::ErrorKind::InvalidInput) => Errno::INVALID,
            (None, _) => Errno::IO,
        }
    }
}

impl From<rustix::io::Errno> for Errno {
    fn from(error: rustix::io::Errno) -> Errno {
        io::Error::from(error).into()
    }
}

pub(super) mod rights {
    pub const READ: u64 = 1 << 1;
    pub const SEEK: u64 = 1 << 2;
    pub const TELL: u64 = 1 << 5;
    pub const WRITE: u64 = 1 << 6;
    pub const ALLOCATE: u64 = 1 << 8;
    pub const SET_SIZE: u64 = 1 << 22;
    pub const ALL: u64 = (1 << 30) - 1;
    /// Those that mean nothing for a folder.
    pub const OF_FILES: u64 = READ | SEEK | TELL | WRITE | ALLOCATE | SET_SIZE;
}

pub(super) mod flags {
    pub const APPEND: u64 = 1;
    pub const DATA_SYNC: u64 = 2;
    pub const NON_BLOCKING: u64 = 4;
    pub const READ_SYNC: u64 = 8;
    pub const SYNC: u64 = 16;
}

pub(super) fn file_type(mode: u32) -> u8 {
    match FileType::from_raw_mode(mode) {
        FileType::BlockDevice => 1,
        FileType::CharacterDevice => 2,
        FileType::Directory => 3,
        FileType::RegularFile => 4,
        FileType::Socket => 6,
        FileType::Symlink => 7,
        FileType::Fifo | FileType::Unknown => 0,
    }
}

/// A `filestat`, as words.
pub(super) fn file_status(file: &Metadata) -> [u64; 8] {
    let time = |seconds: i64, nanoseconds: i64| {
        seconds.saturating_mul(1_000_000_000).saturating_add(nanoseconds).max(0) as u64
    };
    let (accessed, modified) = (time(file.atime(), file.atime_nsec()), time(file.mtime(), file.mtime_nsec()));
    let changed = time(file.ctime(), file.ctime_nsec());
    [file.dev(), file.ino(), file_type(file.mode()).into(), file.nlink(), file.size(), accessed, modified, changed]
}

/// The new times of access and of modification. Each has two flags: use the given time, or use the present.
pub(super) fn new_times(accessed: u64, modified: u64, flags: u64) -> Outcome<[Option<SystemTimeSpec>; 2]> {
    let time = |nanoseconds, flags| match flags & 3 {
        0 => Ok(None),
        1 => Ok(Some(
            cap_primitives::time::SystemTime::from_std(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds))
                .into(),
        )),
        2 => Ok(Some(SystemTimeSpec::SymbolicNow)),
        _ => Err(Errno::INVALID),
    };
    Ok([time(accessed, flags)?, time(modified, flags >> 2)?])
}

/// The program that made a call.
pub(super) struct Guest<'a> {
    pub memory: &'a mut [u8],
    pub store: &'a Store,
}

impl Guest<'_> {
    pub fn range(&self, address: u64, length: u64) -> Outcome<Range<usize>> {
        bounded(address, length, self.memory.len() as u64).ok_or(Errno::FAULT)
    }

    pub fn bytes(&self, address: u64, length: u64) -> Outcome<&[u8]> {
        Ok(&self.memory[self.range(address, length)?])
    }

    pub fn bytes_mut(&mut self, address: u64, length: u64) -> Outcome<&mut [u8]> {
        let range = self.range(address, length)?;
        Ok(&mut self.memory[range])
    }

    pub fn path(&self, address: u64, length: u64) -> Outcome<&Path> {
        Ok(Path::new(OsStr::from_bytes(self.bytes(address, length)?)))
    }

    /// An unsigned number of at most eight bytes.
    pub fn number(&self, address: u64, bytes: u64) -> Outcome<u64> {
        Ok(self.bytes(address, bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn put(&mut self, address: u64, bytes: &[u8]) -> Outcome {
        self.bytes_mut(address, bytes.len() as u64).map(|to| to.copy_from_slice(bytes))
    }

    pub fn put_size(&mut self, address: u64, size: usize) -> Outcome {
        self.put(address, &(size as u32).to_le_bytes())
    }

    pub fn put_words(&mut self, address: u64, words: &[u64]) -> Outcome {
        words.iter().zip(0..).try_for_each(|(word, index)| self.put(address + 8 * index, &word.to_le_bytes()))
    }

    /// The ranges that an array of `iovec`s names. Past the host's limit on their number, a transfer is just short.
    pub fn buffers(&self, address: u64, count: u64) -> Outcome<Vec<Range<usize>>> {
        const MOST: u64 = 1024;
        let buffer = |entry| self.range(self.number(entry, 4)?, self.number(entry + 4, 4)?);
        (0..count.min(MOST)).map(|index| buffer(address + 8 * index)).collect()
    }
}
