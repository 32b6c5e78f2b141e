//! Every function of preview 1, with its parameters.

use super::abi::{Guest, Outcome};
use super::{Wasi, files, paths, process};
use crate::ValType::{self, I32, I64};

/// The arguments, zero-extended, and padded with zeros.
pub(super) type Words = [u64; 9];

pub(super) struct Call {
    name: &'static str,
    pub params: &'static [ValType],
    /// `None` for `proc_exit`.
    pub run: Option<fn(&mut Wasi, &mut Guest, Words) -> Outcome>,
}

macro_rules! calls {
    ($($module:ident::$name:ident($($param:ident)*) $(as $function:ident)?;)*) => {
        &[
            Call { name: "proc_exit", params: &[I32], run: None },
            $(Call { name: stringify!($name), params: &[$($param),*], run: Some(calls!($module $name $($function)?)) },)*
        ]
    };
    ($module:ident $name:ident) => { $module::$name };
    ($module:ident $name:ident $function:ident) => { $module::$function };
}

static CALLS: &[Call] = calls! {
    process::args_get(I32 I32);
    process::args_sizes_get(I32 I32);
    process::environ_get(I32 I32);
    process::environ_sizes_get(I32 I32);
    process::clock_res_get(I32 I32);
    process::clock_time_get(I32 I64 I32);
    process::poll_oneoff(I32 I32 I32 I32);
    process::proc_raise(I32);
    process::random_get(I32 I32);
    process::sched_yield();
    files::fd_advise(I32 I64 I64 I32);
    files::fd_allocate(I32 I64 I64);
    files::fd_close(I32);
    files::fd_datasync(I32);
    files::fd_fdstat_get(I32 I32);
    files::fd_fdstat_set_flags(I32 I32);
    files::fd_fdstat_set_rights(I32 I64 I64);
    files::fd_filestat_get(I32 I32);
    files::fd_filestat_set_size(I32 I64);
    files::fd_filestat_set_times(I32 I64 I64 I32);
    files::fd_pread(I32 I32 I32 I64 I32);
    files::fd_prestat_get(I32 I32);
    files::fd_prestat_dir_name(I32 I32 I32);
    files::fd_pwrite(I32 I32 I32 I64 I32);
    files::fd_read(I32 I32 I32 I32);
    files::fd_renumber(I32 I32);
    files::fd_seek(I32 I64 I32 I32);
    files::fd_sync(I32);
    files::fd_tell(I32 I32);
    files::fd_write(I32 I32 I32 I32);
    files::sock_accept(I32 I32 I32) as not_a_socket;
    files::sock_recv(I32 I32 I32 I32 I32 I32) as not_a_socket;
    files::sock_send(I32 I32 I32 I32 I32) as not_a_socket;
    files::sock_shutdown(I32 I32) as not_a_socket;
    paths::fd_readdir(I32 I32 I32 I64 I32);
    paths::path_create_directory(I32 I32 I32);
    paths::path_filestat_get(I32 I32 I32 I32 I32);
    paths::path_filestat_set_times(I32 I32 I32 I32 I64 I64 I32);
    paths::path_link(I32 I32 I32 I32 I32 I32 I32);
    paths::path_open(I32 I32 I32 I32 I32 I64 I64 I32 I32);
    paths::path_readlink(I32 I32 I32 I32 I32 I32);
    paths::path_remove_directory(I32 I32 I32);
    paths::path_rename(I32 I32 I32 I32 I32 I32);
    paths::path_symlink(I32 I32 I32 I32 I32);
    paths::path_unlink_file(I32 I32 I32);
};

pub(super) fn find(name: &str) -> Option<&'static Call> {
    CALLS.iter().find(|call| call.name == name)
}
