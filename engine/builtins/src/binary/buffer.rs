//! Buffers, as Rust sees them.
//!
//! Views cache the address and length of their bytes, and every tier trusts that cache. So a buffer lists its views,
//! weakly, and updates them whenever its bytes move, change length or go away. Another thread may grow a shared buffer
//! at any time; its views are then merely short until [`Buffer::catch_up`].

use smallvec::SmallVec;
use tierup_heap::CollectionKind;
use tierup_vm::{Gc, JsResult, Kind, Object, PerRealm, Shape, Throw, Trace, Tracer, TypedArray, Value, Vm};

use super::array_buffer::{PROTOTYPE, SHARED_PROTOTYPE};
use super::memory::{Block, SharedMemory};
use super::view::View;

/// Memory that something else owns, such as a WebAssembly instance. Programs cannot detach a buffer over it.
pub struct Foreign {
    pub data: *mut u8,
    pub length: usize,
    /// Makes the buffer resizable.
    pub max_length: Option<usize>,
    pub is_shared: bool,
    /// The buffer keeps it alive.
    pub owner: Value,
    /// Serves `resize` and `grow`, given the owner and the new length. It ends with [`Buffer::rebind`].
    pub resize: fn(&mut Vm, Value, usize) -> JsResult<()>,
}

enum Storage {
    Owned(Block),
    Shared(SharedMemory),
    Foreign { owner: Value, resize: fn(&mut Vm, Value, usize) -> JsResult<()> },
    Detached,
}

struct Contents {
    data: *mut u8,
    length: usize,
    storage: Storage,
    views: SmallVec<[View; 2]>,
    /// This many of the views have survived a collection, so a minor one need not look at them.
    old_views: usize,
}

impl Contents {
    fn external_bytes(&self) -> usize {
        match &self.storage {
            Storage::Owned(block) => block.size(),
            Storage::Shared(_) => self.length,
            Storage::Foreign { .. } | Storage::Detached => 0,
        }
    }
}

impl Trace for Contents {
    fn trace(&self, tracer: &mut Tracer) {
        if let Storage::Foreign { owner, .. } = &self.storage {
            owner.trace(tracer);
        }
        tracer.count_external(self.external_bytes());
        if !self.views.is_empty() {
            tracer.defer();
        }
    }

    fn sweep(&mut self, tracer: &Tracer) {
        let first = if tracer.kind() == CollectionKind::Minor { self.old_views } else { 0 };
        for index in (first..self.views.len()).rev() {
            if !tracer.is_live(Value::from(self.views[index].0).bits()) {
                self.views.swap_remove(index);
            }
        }
        self.old_views = self.views.len();
        if tracer.kind() == CollectionKind::Major {
            self.views.shrink_to_fit();
        }
    }
}

/// An `ArrayBuffer` or a `SharedArrayBuffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer(pub Object);

static SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(&PROTOTYPE);
    Shape::root(vm, Kind::ArrayBuffer, Some(prototype), 0).into()
});

#[cold]
fn allocation_failed(vm: &mut Vm, size: usize, problem: &str) -> Throw {
    vm.range_error(format!("Array buffer allocation failed: {size} bytes {problem}"))
}

#[inline]
fn check_size(vm: &mut Vm, size: usize) -> JsResult<()> {
    if size <= Buffer::MAX_LENGTH { Ok(()) } else { Err(allocation_failed(vm, size, "would pass the limit of 8 GiB")) }
}

/// Runs `allocate` if `size` more bytes are within the limits.
#[inline]
fn reserve<T>(vm: &mut Vm, size: usize, allocate: impl FnOnce() -> Option<T>) -> JsResult<T> {
    check_size(vm, size)?;
    if !vm.heap.has_room_for(size) {
        return Err(allocation_failed(vm, size, "would pass the heap limit (--max-heap)"));
    }
    allocate().ok_or_else(|| allocation_failed(vm, size, "were refused by the system"))
}

impl Buffer {
    pub const MAX_LENGTH: usize = 1 << 33;

    #[inline]
    pub fn from_value(value: Value) -> Option<Buffer> {
        value
            .as_object()
            .filter(|object| matches!(object.kind(), Kind::ArrayBuffer | Kind::SharedArrayBuffer))
            .map(Buffer)
    }

    /// An `ArrayBuffer` of zeros.
    #[inline]
    pub fn new(vm: &mut Vm, length: usize) -> JsResult<Buffer> {
        let shape = vm.per_realm_shape(&SHAPE);
        Buffer::allocate(vm, shape, length, None)
    }

    pub fn from_bytes(vm: &mut Vm, bytes: &[u8]) -> JsResult<Buffer> {
        let buffer = Buffer::new(vm, bytes.len())?;
        buffer.bytes().copy_from_slice(bytes);
        Ok(buffer)
    }

    /// A `SharedArrayBuffer` over memory that may come from another engine.
    pub fn from_shared(vm: &mut Vm, memory: SharedMemory) -> Buffer {
        let shape = Buffer::usual_shape(vm, true);
        Buffer::over_shared(vm, shape, memory)
    }

    /// # Safety
    /// The bytes are aligned to 8, and stay where they are while their owner lives, or until [`Buffer::rebind`] or
    /// [`Buffer::force_detach`].
    pub unsafe fn foreign(vm: &mut Vm, memory: Foreign) -> Buffer {
        let shape = Buffer::usual_shape(vm, memory.is_shared);
        let storage = Storage::Foreign { owner: memory.owner, resize: memory.resize };
        Buffer::wrap(vm, shape, memory.data, memory.length, memory.max_length, storage)
    }

    fn usual_shape(vm: &mut Vm, is_shared: bool) -> Shape {
        if !is_shared {
            return vm.per_realm_shape(&SHAPE);
        }
        let prototype = vm.intrinsic(&SHARED_PROTOTYPE);
        Shape::root(vm, Kind::SharedArrayBuffer, Some(prototype), 0)
    }

    /// A buffer of zeros, shared or not as `shape` says.
    #[inline]
    pub(super) fn allocate(vm: &mut Vm, shape: Shape, length: usize, max_length: Option<usize>) -> JsResult<Buffer> {
        check_size(vm, max_length.unwrap_or(0))?;
        if shape.kind == Kind::SharedArrayBuffer {
            let memory = reserve(vm, length, || SharedMemory::new(length, max_length))?;
            return Ok(Buffer::over_shared(vm, shape, memory));
        }
        let block = reserve(vm, length, || Block::zeroed(length))?;
        Ok(Buffer::wrap(vm, shape, block.data(), length, max_length, Storage::Owned(block)))
    }

    fn over_shared(vm: &Vm, shape: Shape, memory: SharedMemory) -> Buffer {
        Buffer::wrap(vm, shape, memory.data(), memory.length(), memory.max_length(), Storage::Shared(memory))
    }

    #[inline]
    fn wrap(vm: &Vm, shape: Shape, data: *mut u8, length: usize, max: Option<usize>, storage: Storage) -> Buffer {
        let contents = Gc::new(&vm.heap, Contents { data, length, storage, views: SmallVec::new(), old_views: 0 });
        let object = Object::from_shape(vm, shape);
        object.set_field(0, contents);
        object.set_field(TypedArray::MAX_LENGTH_FIELD, max.map_or(Value::UNDEFINED, Value::from));
        // Counted last, so that the collection that it brings on finds this buffer dead if it was short-lived.
        vm.heap.add_external(contents.external_bytes());
        Buffer(object)
    }

    #[inline]
    fn contents(self) -> Gc<Contents> {
        self.0.field(0).as_gc().expect("a buffer has contents")
    }

    #[inline]
    pub fn is_shared(self) -> bool {
        self.0.kind() == Kind::SharedArrayBuffer
    }

    #[inline]
    pub fn is_detached(self) -> bool {
        matches!(self.contents().storage, Storage::Detached)
    }

    pub(super) fn check_attached(self, vm: &mut Vm) -> JsResult<()> {
        if self.is_detached() { Err(vm.type_error("The ArrayBuffer is detached")) } else { Ok(()) }
    }

    /// How long a resizable or growable buffer may become.
    #[inline]
    pub fn max_length(self) -> Option<usize> {
        self.0.field(TypedArray::MAX_LENGTH_FIELD).as_number().map(|max| max as usize)
    }

    #[inline]
    pub fn length(self) -> usize {
        self.catch_up();
        self.contents().length
    }

    /// The bytes, which are good while the buffer is alive and the program does not run.
    #[inline]
    pub fn bytes<'a>(self) -> &'a mut [u8] {
        // SAFETY: the storage holds that many bytes.
        unsafe { std::slice::from_raw_parts_mut(self.contents().data, self.length()) }
    }

    /// The memory of a shared buffer, for [`Buffer::from_shared`].
    pub fn shared_memory(self) -> Option<SharedMemory> {
        match &self.contents().storage {
            Storage::Shared(memory) => Some(memory.clone()),
            _ => None,
        }
    }

    /// Whether another engine may be able to reach the bytes.
    pub(super) fn has_other_holders(self) -> bool {
        matches!(&self.contents().storage, Storage::Shared(memory) if memory.has_other_holders())
    }

    /// Points a new view at its bytes, and keeps it so.
    #[inline]
    pub(super) fn attach(self, view: View) {
        let mut contents = self.contents().edit();
        // SAFETY: the view is listed, and keeps this buffer alive.
        unsafe { view.point_at(contents.data, contents.length) };
        contents.views.push(view);
    }

    /// Says where the bytes are now.
    ///
    /// # Safety
    /// As for [`Buffer::foreign`].
    pub unsafe fn rebind(self, data: *mut u8, length: usize) {
        let mut contents = self.contents().edit();
        (contents.data, contents.length) = (data, length);
        // SAFETY: the caller's promise.
        contents.views.iter().for_each(|view| unsafe { view.point_at(data, length) });
    }

    /// Takes note if another thread has grown the buffer.
    #[inline]
    pub(super) fn catch_up(self) {
        if self.is_shared()
            && let Storage::Shared(memory) = &self.contents().storage
            && memory.length() != self.contents().length
        {
            // SAFETY: shared memory never moves or shrinks.
            unsafe { self.rebind(memory.data(), memory.length()) };
        }
    }

    /// <https://tc39.es/ecma262/#sec-detacharraybuffer>
    pub fn detach(self, vm: &mut Vm) -> JsResult<()> {
        self.check_detachable(vm)?;
        self.force_detach();
        Ok(())
    }

    fn check_detachable(self, vm: &mut Vm) -> JsResult<()> {
        match self.contents().storage {
            Storage::Owned(_) | Storage::Detached => Ok(()),
            _ => Err(vm.type_error("The buffer is shared or belongs to a WebAssembly memory, and cannot be detached")),
        }
    }

    /// Detaches even a foreign buffer.
    pub fn force_detach(self) {
        drop(self.take_storage());
    }

    fn take_storage(self) -> Storage {
        // SAFETY: there are no bytes.
        unsafe { self.rebind(std::ptr::dangling_mut::<u64>().cast(), 0) };
        let mut contents = self.contents().edit();
        (contents.views, contents.old_views) = (SmallVec::new(), 0);
        std::mem::replace(&mut contents.storage, Storage::Detached)
    }

    /// Changes the length of a resizable or growable buffer that is attached.
    pub(super) fn resize(self, vm: &mut Vm, length: usize) -> JsResult<()> {
        let max_length = self.max_length().filter(|&max| length <= max);
        let resized = match (&self.contents().storage, max_length) {
            (&Storage::Foreign { owner, resize }, Some(_)) => return resize(vm, owner, length),
            (Storage::Shared(memory), Some(_)) => {
                let added = length.saturating_sub(memory.length());
                let is_grown = reserve(vm, added, || Some(memory.grow(length)))?;
                vm.heap.add_external(added);
                is_grown
            }
            (_, Some(max_length)) => return self.reallocate(vm, length, max_length),
            _ => false,
        };
        self.catch_up();
        if resized { Ok(()) } else { Err(vm.range_error(format!("The buffer cannot be resized to {length} bytes"))) }
    }

    /// Gives an owned buffer a new length. Growth doubles the room, up to `most`, so that many small steps are cheap.
    fn reallocate(self, vm: &mut Vm, length: usize, most: usize) -> JsResult<()> {
        let (old, room) = (self.length(), self.contents().external_bytes());
        if length <= room && length >= room / 4 {
            self.bytes()[length.min(old)..].fill(0);
            // SAFETY: the block has the room, and all of it past the length is zero.
            unsafe { self.rebind(self.contents().data, length) };
            return Ok(());
        }
        let doubled = if length > room { (2 * room).clamp(length, most) } else { length };
        let size = if doubled > length && vm.heap.has_room_for(doubled) { doubled } else { length };
        let block = reserve(vm, size, || Block::zeroed(size))?;
        // SAFETY: both blocks hold the bytes that are kept, and the new one becomes the storage.
        unsafe {
            block.data().copy_from_nonoverlapping(self.contents().data, length.min(old));
            self.rebind(block.data(), length);
        }
        self.contents().edit().storage = Storage::Owned(block);
        vm.heap.add_external(size);
        Ok(())
    }

    /// Moves the bytes of an attached buffer to a new one, without copying where it can.
    pub fn transfer(self, vm: &mut Vm, length: usize, max_length: Option<usize>) -> JsResult<Buffer> {
        self.check_detachable(vm)?;
        if max_length.is_some_and(|max| length > max) {
            return Err(vm.range_error("Invalid array buffer length"));
        }
        self.reallocate(vm, length, max_length.unwrap_or(length))?;
        let shape = vm.per_realm_shape(&SHAPE);
        let target = Buffer::wrap(vm, shape, self.contents().data, length, max_length, Storage::Detached);
        target.contents().edit().storage = self.take_storage();
        Ok(target)
    }
}
