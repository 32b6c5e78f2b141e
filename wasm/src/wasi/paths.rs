//! The calls that take a path. cap-primitives resolves each one, and keeps it beneath its folder.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cap_primitives::fs::{self, FollowSymlinks, Metadata, MetadataExt, OpenOptions};

use super::Wasi;
use super::abi::{self, Errno, Guest, Outcome, flags, rights};
use super::descriptors::{Descriptor, Stream};
use super::table::Words;

fn follow(lookup: u64) -> FollowSymlinks {
    FollowSymlinks::follow(lookup & 1 != 0)
}

pub(super) fn path_open(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [fd, lookup, path, length, how, wanted, inherited, fd_flags, result] = words;
    let [creates, is_directory, is_exclusive, truncates] = [1, 2, 4, 8].map(|bit| how & bit != 0);
    let (folder, path) = (wasi.descriptors.directory(fd)?, guest.path(path, length)?);
    let allowed = wasi.descriptors.get(fd)?.inherited_rights;
    let (wanted, inherited) = (wanted & allowed, inherited & allowed);
    if is_directory && (creates || truncates) {
        return Err(Errno::INVALID);
    }
    // Programs ask for every right on a folder, which cannot be opened for writing.
    let writes = !is_directory && wanted & (rights::WRITE | rights::ALLOCATE | rights::SET_SIZE) != 0;
    let mut options = OpenOptions::new();
    options.read(wanted & rights::READ != 0 || !writes).write(writes || creates || truncates).truncate(truncates);
    options.create(creates).create_new(creates && is_exclusive);
    options._cap_fs_ext_follow(follow(lookup))._cap_fs_ext_sync(fd_flags & (flags::SYNC | flags::READ_SYNC) != 0);
    options._cap_fs_ext_dsync(fd_flags & flags::DATA_SYNC != 0);
    let file = fs::open(folder, path, &options)?;
    if fd_flags & flags::APPEND != 0 {
        // The options refuse to append and truncate at once.
        rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::APPEND)?;
    }
    let descriptor = match file.metadata()?.is_dir() {
        true => Descriptor::directory(file, wanted, inherited),
        false if is_directory => return Err(Errno::NOT_A_DIRECTORY),
        false => Descriptor::new(Stream::File(file), wanted),
    };
    guest.range(result, 4)?;
    guest.put_size(result, wasi.descriptors.add(Descriptor { flags: fd_flags & 0x1f, ..descriptor }))
}

/// Each entry's cookie is its position, counting from 1.
fn read_entries(folder: &File) -> Outcome<Vec<Vec<u8>>> {
    let own = Metadata::from_file(folder)?;
    let mut entries = vec![(".".into(), own.clone()), ("..".into(), own)];
    for entry in fs::read_base_dir(folder)? {
        let entry = entry?;
        // An entry may be removed at any moment.
        entries.extend(entry.metadata().ok().map(|metadata| (entry.file_name(), metadata)));
    }
    let encode = |((name, metadata), cookie): ((std::ffi::OsString, Metadata), u64)| {
        let header = [cookie, metadata.ino(), name.len() as u64 | u64::from(abi::file_type(metadata.mode())) << 32];
        [header.map(u64::to_le_bytes).as_flattened(), name.as_bytes()].concat()
    };
    Ok(entries.into_iter().zip(1..).map(encode).collect())
}

pub(super) fn fd_readdir(
    wasi: &mut Wasi,
    guest: &mut Guest,
    [fd, buffer, length, cookie, result, ..]: Words,
) -> Outcome {
    if cookie == 0 || wasi.descriptors.get(fd)?.entries.is_empty() {
        wasi.descriptors.get_mut(fd)?.entries = read_entries(wasi.descriptors.directory(fd)?)?;
    }
    let bytes = wasi.descriptors.get(fd)?.entries.iter().skip(cookie as usize).flatten();
    let used = guest.bytes_mut(buffer, length)?.iter_mut().zip(bytes).map(|(to, from)| *to = *from).count();
    guest.put_size(result, used)
}

/// A folder and a path in it, from three arguments.
fn place<'a>(wasi: &'a Wasi, guest: &'a Guest, [fd, path, length]: [u64; 3]) -> Outcome<(&'a File, &'a Path)> {
    Ok((wasi.descriptors.directory(fd)?, guest.path(path, length)?))
}

pub(super) fn path_create_directory(wasi: &mut Wasi, guest: &mut Guest, [fd, path, length, ..]: Words) -> Outcome {
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    Ok(fs::create_dir(folder, path, &fs::DirOptions::new())?)
}

pub(super) fn path_remove_directory(wasi: &mut Wasi, guest: &mut Guest, [fd, path, length, ..]: Words) -> Outcome {
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    Ok(fs::remove_dir(folder, path)?)
}

pub(super) fn path_unlink_file(wasi: &mut Wasi, guest: &mut Guest, [fd, path, length, ..]: Words) -> Outcome {
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    Ok(fs::remove_file(folder, path)?)
}

pub(super) fn path_filestat_get(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [fd, lookup, path, length, result, ..] = words;
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    let status = abi::file_status(&fs::stat(folder, path, follow(lookup))?);
    guest.put_words(result, &status)
}

pub(super) fn path_filestat_set_times(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [fd, lookup, path, length, accessed, modified, which, ..] = words;
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    let [accessed, modified] = abi::new_times(accessed, modified, which)?;
    let set = if follow(lookup) == FollowSymlinks::Yes { fs::set_times } else { fs::set_times_nofollow };
    Ok(set(folder, path, accessed, modified)?)
}

pub(super) fn path_link(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [old_fd, lookup, old_path, old_length, new_fd, new_path, new_length, ..] = words;
    let (old_folder, old_path) = place(wasi, guest, [old_fd, old_path, old_length])?;
    let (new_folder, new_path) = place(wasi, guest, [new_fd, new_path, new_length])?;
    let followed =
        (follow(lookup) == FollowSymlinks::Yes).then(|| fs::canonicalize(old_folder, old_path)).transpose()?;
    Ok(fs::hard_link(old_folder, followed.as_deref().unwrap_or(old_path), new_folder, new_path)?)
}

pub(super) fn path_rename(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [old_fd, old_path, old_length, new_fd, new_path, new_length, ..] = words;
    let (old_folder, old_path) = place(wasi, guest, [old_fd, old_path, old_length])?;
    let (new_folder, new_path) = place(wasi, guest, [new_fd, new_path, new_length])?;
    Ok(fs::rename(old_folder, old_path, new_folder, new_path)?)
}

pub(super) fn path_symlink(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [target, target_length, fd, path, length, ..] = words;
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    Ok(fs::symlink(guest.path(target, target_length)?, folder, path)?)
}

pub(super) fn path_readlink(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    let [fd, path, length, buffer, capacity, result, ..] = words;
    let (folder, path) = place(wasi, guest, [fd, path, length])?;
    let target = fs::read_link(folder, path)?.into_os_string();
    let fitting = &target.as_bytes()[..target.len().min(capacity as usize)];
    guest.put(buffer, fitting)?;
    guest.put_size(result, fitting.len())
}
