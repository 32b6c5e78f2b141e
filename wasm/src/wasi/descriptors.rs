//! The program's table of open files.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};

use super::Output;
use super::abi::{Errno, Outcome, rights};

pub(super) enum Stream {
    File(File),
    Captured(Output),
}

pub(super) struct Descriptor {
    pub stream: Stream,
    /// The name of a folder that was given to the program.
    pub preopened_as: Option<String>,
    /// Whether paths may start here. A folder that arrives as a standard stream was not given.
    pub is_directory: bool,
    pub rights: u64,
    pub inherited_rights: u64,
    pub flags: u64,
    /// A folder's entries as `dirent`s, from when it was last read from its start.
    pub entries: Vec<Vec<u8>>,
}

impl Descriptor {
    pub fn new(stream: Stream, rights: u64) -> Self {
        Self {
            stream,
            preopened_as: None,
            is_directory: false,
            rights,
            inherited_rights: 0,
            flags: 0,
            entries: Vec::new(),
        }
    }

    pub fn directory(folder: File, rights: u64, inherited_rights: u64) -> Self {
        Self { is_directory: true, inherited_rights, ..Self::new(Stream::File(folder), rights & !rights::OF_FILES) }
    }

    pub fn preopened(folder: File, name: &str) -> Self {
        Self { preopened_as: Some(name.to_owned()), ..Self::directory(folder, rights::ALL, rights::ALL) }
    }

    pub fn file(&self) -> Outcome<&File> {
        match &self.stream {
            Stream::File(file) => Ok(file),
            Stream::Captured(_) => Err(Errno::NOT_SEEKABLE),
        }
    }
}

pub(super) struct Descriptors(Vec<Option<Descriptor>>);

impl Descriptors {
    /// The streams are duplicates, so that a program that closes one leaves this process its own.
    pub fn standard() -> Self {
        let inherit = |stream: BorrowedFd, unwanted: u64| {
            let file = File::from(stream.try_clone_to_owned().ok()?);
            // C libraries take a character device that cannot seek to be a terminal.
            let seeking = if std::io::IsTerminal::is_terminal(&file) { rights::SEEK | rights::TELL } else { 0 };
            Some(Descriptor::new(Stream::File(file), rights::ALL & !unwanted & !seeking))
        };
        Self(vec![
            inherit(std::io::stdin().as_fd(), rights::WRITE),
            inherit(std::io::stdout().as_fd(), rights::READ),
            inherit(std::io::stderr().as_fd(), rights::READ),
        ])
    }

    pub fn capture(&mut self, number: usize) -> Output {
        let output = Output::default();
        self.0[number] = Some(Descriptor::new(Stream::Captured(output.clone()), rights::WRITE));
        output
    }

    pub fn discard(&mut self, number: usize) -> std::io::Result<()> {
        let nowhere = File::options().write(true).open("/dev/null")?;
        self.0[number] = Some(Descriptor::new(Stream::File(nowhere), rights::ALL & !rights::READ));
        Ok(())
    }

    /// Takes the lowest free number past the standard streams.
    pub fn add(&mut self, descriptor: Descriptor) -> usize {
        let number = (3..self.0.len()).find(|&number| self.0[number].is_none()).unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(number + 1), || None);
        self.0[number] = Some(descriptor);
        number
    }

    pub fn get(&self, number: u64) -> Outcome<&Descriptor> {
        self.0.get(number as usize).and_then(Option::as_ref).ok_or(Errno::BAD_DESCRIPTOR)
    }

    pub fn get_mut(&mut self, number: u64) -> Outcome<&mut Descriptor> {
        self.0.get_mut(number as usize).and_then(Option::as_mut).ok_or(Errno::BAD_DESCRIPTOR)
    }

    pub fn remove(&mut self, number: u64) -> Outcome<Descriptor> {
        self.0.get_mut(number as usize).and_then(Option::take).ok_or(Errno::BAD_DESCRIPTOR)
    }

    pub fn with_right(&self, number: u64, right: u64) -> Outcome<&Descriptor> {
        Some(self.get(number)?).filter(|descriptor| descriptor.rights & right == right).ok_or(Errno::BAD_DESCRIPTOR)
    }

    pub fn file(&self, number: u64) -> Outcome<&File> {
        self.get(number)?.file()
    }

    pub fn directory(&self, number: u64) -> Outcome<&File> {
        Some(self.get(number)?).filter(|descriptor| descriptor.is_directory).ok_or(Errno::NOT_A_DIRECTORY)?.file()
    }
}
