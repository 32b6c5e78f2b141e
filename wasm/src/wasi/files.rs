//! The calls that work on an open descriptor.

use std::fs::{File, FileTimes};
use std::io::{IoSlice, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::SystemTime;

use cap_primitives::fs::{Metadata, SystemTimeSpec};
use rustix::event::{PollFd, PollFlags};
use rustix::fs::{self, FallocateFlags, OFlags};

use super::abi::{self, Errno, Guest, Outcome, flags, rights};
use super::descriptors::Stream;
use super::table::Words;
use super::{Wasi, process};

pub(super) fn fd_advise(wasi: &mut Wasi, _: &mut Guest, [fd, _, _, advice, ..]: Words) -> Outcome {
    const LAST_ADVICE: u64 = 5;
    wasi.descriptors.file(fd)?;
    if advice <= LAST_ADVICE { Ok(()) } else { Err(Errno::INVALID) }
}

pub(super) fn fd_allocate(wasi: &mut Wasi, _: &mut Guest, [fd, offset, length, ..]: Words) -> Outcome {
    Ok(fs::fallocate(wasi.descriptors.file(fd)?, FallocateFlags::empty(), offset, length)?)
}

pub(super) fn fd_close(wasi: &mut Wasi, _: &mut Guest, [fd, ..]: Words) -> Outcome {
    wasi.descriptors.remove(fd).map(drop)
}

pub(super) fn fd_renumber(wasi: &mut Wasi, _: &mut Guest, [from, to, ..]: Words) -> Outcome {
    wasi.descriptors.get(to)?;
    if from != to {
        let moved = wasi.descriptors.remove(from)?;
        *wasi.descriptors.get_mut(to)? = moved;
    }
    Ok(())
}

/// A folder is held by a handle that only names it, which cannot be synced or changed.
fn opened(wasi: &Wasi, fd: u64) -> Outcome<File> {
    match wasi.descriptors.directory(fd) {
        Ok(folder) => Ok(fs::openat(folder, ".", OFlags::RDONLY | OFlags::CLOEXEC, fs::Mode::empty())?.into()),
        Err(_) => Ok(wasi.descriptors.file(fd)?.try_clone()?),
    }
}

pub(super) fn fd_datasync(wasi: &mut Wasi, _: &mut Guest, [fd, ..]: Words) -> Outcome {
    Ok(opened(wasi, fd)?.sync_data()?)
}

pub(super) fn fd_sync(wasi: &mut Wasi, _: &mut Guest, [fd, ..]: Words) -> Outcome {
    Ok(opened(wasi, fd)?.sync_all()?)
}

pub(super) fn fd_fdstat_get(wasi: &mut Wasi, guest: &mut Guest, [fd, result, ..]: Words) -> Outcome {
    let descriptor = wasi.descriptors.get(fd)?;
    let kind = match &descriptor.stream {
        Stream::File(file) => abi::file_type(file.metadata()?.mode()),
        Stream::Captured(_) => 0,
    };
    guest.put_words(result, &[u64::from(kind) | descriptor.flags << 16, descriptor.rights, descriptor.inherited_rights])
}

pub(super) fn fd_fdstat_set_flags(wasi: &mut Wasi, _: &mut Guest, [fd, wanted, ..]: Words) -> Outcome {
    let descriptor = wasi.descriptors.get_mut(fd)?;
    let changed = descriptor.flags ^ wanted;
    if changed & !(flags::APPEND | flags::NON_BLOCKING) != 0 {
        return Err(Errno::NOT_SUPPORTED);
    }
    // Not blocking is done here and not by the host, whose flag would outlive the program on a shared stream.
    if let (Stream::File(file), true) = (&descriptor.stream, changed & flags::APPEND != 0) {
        let mut host = fs::fcntl_getfl(file)?;
        host.set(OFlags::APPEND, wanted & flags::APPEND != 0);
        fs::fcntl_setfl(file, host)?;
    }
    descriptor.flags = wanted;
    Ok(())
}

pub(super) fn fd_fdstat_set_rights(wasi: &mut Wasi, _: &mut Guest, [fd, own, inherited, ..]: Words) -> Outcome {
    let descriptor = wasi.descriptors.get_mut(fd)?;
    if own & !descriptor.rights != 0 || inherited & !descriptor.inherited_rights != 0 {
        return Err(Errno::NOT_CAPABLE);
    }
    (descriptor.rights, descriptor.inherited_rights) = (own, inherited);
    Ok(())
}

pub(super) fn fd_filestat_get(wasi: &mut Wasi, guest: &mut Guest, [fd, result, ..]: Words) -> Outcome {
    match &wasi.descriptors.get(fd)?.stream {
        Stream::File(file) => guest.put_words(result, &abi::file_status(&Metadata::from_file(file)?)),
        Stream::Captured(_) => guest.put_words(result, &[0; 8]),
    }
}

pub(super) fn fd_filestat_set_size(wasi: &mut Wasi, _: &mut Guest, [fd, size, ..]: Words) -> Outcome {
    Ok(wasi.descriptors.file(fd)?.set_len(size)?)
}

pub(super) fn fd_filestat_set_times(
    wasi: &mut Wasi,
    _: &mut Guest,
    [fd, accessed, modified, which, ..]: Words,
) -> Outcome {
    let resolve = |time| match time {
        SystemTimeSpec::SymbolicNow => SystemTime::now(),
        SystemTimeSpec::Absolute(time) => time.into_std(),
    };
    let [accessed, modified] = abi::new_times(accessed, modified, which)?.map(|time| time.map(resolve));
    let times = accessed.into_iter().fold(FileTimes::new(), FileTimes::set_accessed);
    Ok(opened(wasi, fd)?.set_times(modified.into_iter().fold(times, FileTimes::set_modified))?)
}

fn preopened_name(wasi: &Wasi, fd: u64) -> Outcome<&str> {
    wasi.descriptors.get(fd)?.preopened_as.as_deref().ok_or(Errno::BAD_DESCRIPTOR)
}

pub(super) fn fd_prestat_get(wasi: &mut Wasi, guest: &mut Guest, [fd, result, ..]: Words) -> Outcome {
    guest.put_words(result, &[(preopened_name(wasi, fd)?.len() as u64) << 32])
}

pub(super) fn fd_prestat_dir_name(wasi: &mut Wasi, guest: &mut Guest, [fd, buffer, length, ..]: Words) -> Outcome {
    let name = preopened_name(wasi, fd)?;
    if name.len() as u64 > length { Err(Errno::NAME_TOO_LONG) } else { guest.put(buffer, name.as_bytes()) }
}

/// Fills buffers in turn until `read`, which gets the count so far, falls short.
fn scatter(
    guest: &mut Guest,
    [buffers, count, result]: [u64; 3],
    mut read: impl FnMut(&mut [u8], usize) -> Outcome<usize>,
) -> Outcome {
    let mut total = 0;
    for range in guest.buffers(buffers, count)? {
        let length = match read(&mut guest.memory[range.clone()], total) {
            Err(_) if total > 0 => break,
            outcome => outcome?,
        };
        total += length;
        if length < range.len() {
            break;
        }
    }
    guest.put_size(result, total)
}

pub(super) fn fd_read(wasi: &mut Wasi, guest: &mut Guest, [fd, buffers, count, result, ..]: Words) -> Outcome {
    let descriptor = wasi.descriptors.with_right(fd, rights::READ)?;
    let (mut file, store) = (descriptor.file()?, guest.store);
    scatter(guest, [buffers, count, result], |buffer, total| {
        let may_block = total == 0 && descriptor.flags & flags::NON_BLOCKING == 0;
        if !may_block || store.backend().settings().wasm_interruptible {
            let patience = (!may_block).then_some(std::time::Duration::ZERO);
            if !process::wait(store, &mut [PollFd::new(file, PollFlags::IN)], patience)? {
                return Err(rustix::io::Errno::AGAIN.into());
            }
        }
        Ok(file.read(buffer)?)
    })
}

pub(super) fn fd_pread(wasi: &mut Wasi, guest: &mut Guest, [fd, buffers, count, offset, result, ..]: Words) -> Outcome {
    let file = wasi.descriptors.with_right(fd, rights::READ)?.file()?;
    scatter(guest, [buffers, count, result], |buffer, total| {
        Ok(file.read_at(buffer, offset.saturating_add(total as u64))?)
    })
}

fn gather(
    guest: &mut Guest,
    [buffers, count, result]: [u64; 3],
    write: impl FnOnce(&[IoSlice]) -> Outcome<usize>,
) -> Outcome {
    let slices: Vec<_> =
        guest.buffers(buffers, count)?.into_iter().map(|range| IoSlice::new(&guest.memory[range])).collect();
    let written = write(&slices)?;
    guest.put_size(result, written)
}

pub(super) fn fd_write(wasi: &mut Wasi, guest: &mut Guest, [fd, buffers, count, result, ..]: Words) -> Outcome {
    let descriptor = wasi.descriptors.with_right(fd, rights::WRITE)?;
    gather(guest, [buffers, count, result], |slices| match &descriptor.stream {
        Stream::File(file) => Ok(rustix::io::writev(file, slices)?),
        Stream::Captured(output) => Ok(output.0.borrow_mut().write_vectored(slices)?),
    })
}

pub(super) fn fd_pwrite(
    wasi: &mut Wasi,
    guest: &mut Guest,
    [fd, buffers, count, offset, result, ..]: Words,
) -> Outcome {
    let file = wasi.descriptors.with_right(fd, rights::WRITE)?.file()?;
    gather(guest, [buffers, count, result], |slices| Ok(rustix::io::pwritev(file, slices, offset)?))
}

pub(super) fn fd_seek(wasi: &mut Wasi, guest: &mut Guest, [fd, offset, whence, result, ..]: Words) -> Outcome {
    let position = match whence {
        0 => SeekFrom::Start(offset),
        1 => SeekFrom::Current(offset as i64),
        2 => SeekFrom::End(offset as i64),
        _ => return Err(Errno::INVALID),
    };
    guest.put_words(result, &[wasi.descriptors.file(fd)?.seek(position)?])
}

pub(super) fn fd_tell(wasi: &mut Wasi, guest: &mut Guest, [fd, result, ..]: Words) -> Outcome {
    guest.put_words(result, &[wasi.descriptors.file(fd)?.stream_position()?])
}

/// Preview 1 cannot open a socket, and programs are given none.
pub(super) fn not_a_socket(wasi: &mut Wasi, _: &mut Guest, [fd, ..]: Words) -> Outcome {
    wasi.descriptors.get(fd).and(Err(Errno::NOT_A_SOCKET))
}
