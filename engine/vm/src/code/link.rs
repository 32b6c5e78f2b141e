//! Linking: turning bytecode into the form that runs, with its constants in the heap and a cache for each site.
//!
//! The instructions and their caches are one allocation, and each instruction holds the distance to its cache, so the
//! interpreter needs nothing but its program counter to find either.

use std::alloc::Layout;
use std::rc::Rc;

use tierup_bytecode::{Bytecode, BytecodeOffset, Constant, ConstantIndex, Instruction};
use tierup_heap::{Gc, Trace, Tracer};

use crate::cache::{CallCache, ConstructCache, ElementCache, GlobalCache, PropertyCache, Seen};
use crate::interpreter::{Handler, first_handler};
use crate::tiering::LOOP_BATCH;
use crate::{Attributes, Code, JsResult, JsString, Kind, List, Object, PropertyKey, Shape, Store, Value, Vm, key};

/// The most slots that an object literal has inline.
const MAX_LITERAL_CAPACITY: usize = 128;

/// An instruction as it runs.
#[repr(C)]
pub struct Op {
    pub instruction: Instruction,
    /// For an instruction with a cache, the distance to it. For `Loop`, the turns until the next poll. For any other,
    /// the [`Seen`] bits.
    pub(crate) site: u32,
    pub(crate) handler: Handler,
}

macro_rules! caches {
    ($($(#[$doc:meta])* $variant:ident($ty:ty) $getter:ident: $($instruction:ident)|+;)*) => {
        enum Cache {
            $($variant($ty),)*
        }

        impl Cache {
            fn size_for(instruction: &Instruction) -> usize {
                match instruction {
                    $($(Instruction::$instruction { .. })|+ => size_of::<$ty>(),)*
                    _ => 0,
                }
            }

            /// # Safety
            /// `place` has room for this kind of cache.
            unsafe fn write(self, place: *mut u8) {
                match self {
                    // SAFETY: the caller's promise.
                    $(Cache::$variant(cache) => unsafe { place.cast::<$ty>().write(cache) },)*
                }
            }
        }

        impl Op {
            $(
                $(#[$doc])*
                #[inline(always)]
                pub fn $getter<'a>(&self) -> Option<&'a mut $ty> {
                    // SAFETY: linking gave this instruction such a cache.
                    matches!(self.instruction, $(Instruction::$instruction { .. })|+).then(|| unsafe { Op::cache(self) })
                }
            )*

            fn trace_cache(&self, tracer: &mut Tracer) {
                $(if let Some(cache) = self.$getter() { return cache.trace(tracer) })*
            }

            /// # Safety
            /// Nothing uses the cache afterwards.
            unsafe fn drop_cache(&self) {
                // SAFETY: the caller's promise.
                $(if let Some(cache) = self.$getter() { return unsafe { std::ptr::drop_in_place(cache) } })*
            }
        }
    };
}

caches! {
    /// The constant itself; for `NewClosure` the code; for `NewObject` the shape; for `CloneArray` a store of the
    /// elements; and for `NewRegExp` a store of the pattern and the flags.
    Constant(Value) constant: LoadConstant | JumpIfString | NewClosure | NewObject | CloneArray | NewRegExp;
    /// For `InstanceOf`, the cache is that of looking up `Symbol.hasInstance`.
    Property(PropertyCache) property_cache:
        GetProperty | GetMethod | GetLength | GetSuper | SetProperty | DefineProperty | InstanceOf;
    Element(ElementCache) element_cache:
        GetElement | GetIndex | SetElement | DefineElement | GetPrivate | SetPrivate | DefinePrivate;
    Global(GlobalCache) global_cache: GetGlobal | SetGlobal;
    Call(CallCache) call_cache: CallFunction | CallMethod | Call | CallSpread | Construct;
    Construct(ConstructCache) construct_cache: CreateThis;
}

impl Op {
    pub const SITE_OFFSET: usize = std::mem::offset_of!(Op, site);

    /// # Safety
    /// The instruction has a cache of type `T`.
    #[inline(always)]
    pub(crate) unsafe fn cache<'a, T>(op: *const Op) -> &'a mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *((op as usize + (*op).site as usize) as *mut T) }
    }

    /// The bytes from this instruction to its cache, if it has one.
    pub fn cache_distance(&self) -> u32 {
        self.site
    }

    /// What an arithmetic, comparing, converting or iterating instruction has met. Nothing, if it has not run. A
    /// test of truth leaves booleans out.
    pub fn seen(&self) -> Seen {
        Seen::from_bits_retain(self.site)
    }

    /// Adds to [`Op::seen`].
    #[inline(always)]
    pub fn record(&mut self, seen: Seen) {
        self.site |= seen.bits();
    }
}

/// A function's bytecode, ready to run.
pub struct Linked {
    pub bytecode: Rc<Bytecode>,
    ops: *mut Op,
    /// How many of the instructions have their caches. It is all of them, unless linking threw.
    count: usize,
    layout: Layout,
}

impl Linked {
    #[inline]
    pub fn op(&self, offset: BytecodeOffset) -> &Op {
        &self.ops()[offset.index()]
    }

    /// The address of an instruction, for generated code and for changing its feedback.
    #[inline]
    pub fn op_address(&self, offset: BytecodeOffset) -> *mut Op {
        assert!(offset.index() < self.count);
        self.ops.wrapping_add(offset.index())
    }

    #[inline]
    pub fn ops(&self) -> &[Op] {
        // SAFETY: that many have been written.
        unsafe { std::slice::from_raw_parts(self.ops, self.count) }
    }

    pub(super) fn build(vm: &mut Vm, code: Gc<Code>, bytecode: Bytecode) -> JsResult<()> {
        let bytecode = Rc::new(bytecode);
        let ops_size = bytecode.instructions.len() * size_of::<Op>();
        let size = ops_size + bytecode.instructions.iter().map(Cache::size_for).sum::<usize>();
        let layout = Layout::from_size_align(size, align_of::<Op>()).ok().filter(|_| u32::try_from(size).is_ok());
        let layout = layout.ok_or_else(|| vm.range_error("The function is too large"))?;
        // SAFETY: a function has at least one instruction, so the size is not 0.
        let ops = unsafe { std::alloc::alloc(layout) }.cast::<Op>();
        if ops.is_null() {
            std::alloc::handle_alloc_error(layout);
        }
        vm.heap.add_external(footprint(size, &bytecode));

        // The code owns the result from the start, so that the collector sees each cache as soon as it is written.
        let mut owner = code.edit();
        owner.linked = Box::new(Linked { bytecode: bytecode.clone(), ops, count: 0, layout }).into();
        let mut linker = Linker { code, bytecode: &bytecode, values: Store::new(vm, bytecode.constants.len()) };
        let mut next_cache = ops_size;
        for (index, &instruction) in bytecode.instructions.iter().enumerate() {
            let mut site = if matches!(instruction, Instruction::Loop {}) { LOOP_BATCH } else { 0 };
            // SAFETY: the allocation was sized for these instructions and caches.
            unsafe {
                if let Some(cache) = linker.cache_for(vm, instruction)? {
                    cache.write(ops.cast::<u8>().add(next_cache));
                    site = (next_cache - index * size_of::<Op>()) as u32;
                    next_cache += Cache::size_for(&instruction);
                }
                ops.add(index).write(Op { instruction, site, handler: first_handler(&instruction) });
            }
            owner.linked.get_mut().into_iter().for_each(|linked| linked.count += 1);
        }
        let coerces_first = matches!(bytecode.instructions[0], Instruction::CoerceThis { .. });
        code.start_for_objects.set(ops.wrapping_add(coerces_first.into()));
        code.ops.set(ops);
        Ok(())
    }
}

/// About what linked code of `size` bytes takes, with its bytecode and the records of its inner functions.
fn footprint(size: usize, bytecode: &Bytecode) -> usize {
    size + size_of_val(&bytecode.instructions[..]) + 256 * (1 + bytecode.functions.len())
}

impl Trace for Linked {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.count_external(footprint(self.layout.size(), &self.bytecode));
        self.ops().iter().for_each(|op| op.trace_cache(tracer));
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        // SAFETY: the code is dead, and this is the allocation that `build` made.
        unsafe {
            self.ops().iter().for_each(|op| op.drop_cache());
            std::alloc::dealloc(self.ops.cast(), self.layout);
        }
    }
}

struct Linker<'a> {
    code: Gc<Code>,
    bytecode: &'a Bytecode,
    /// The constants that have been made so far.
    values: Store,
}

impl Linker<'_> {
    fn cache_for(&mut self, vm: &mut Vm, instruction: Instruction) -> JsResult<Option<Cache>> {
        use Instruction as I;
        let owner = self.code;
        Ok(Some(match instruction {
            I::LoadConstant { constant, .. }
            | I::JumpIfString { constant, .. }
            | I::CloneArray { constant, .. }
            | I::NewRegExp { constant, .. }
            | I::NewObject { keys: constant, .. } => Cache::Constant(self.constant(vm, constant)?),
            I::NewClosure { function, .. } => Cache::Constant(
                Code::in_realm(vm, owner.realm, self.bytecode.functions[function.index()].clone()).into(),
            ),
            I::GetProperty { name, .. }
            | I::GetMethod { name, .. }
            | I::GetSuper { name, .. }
            | I::SetProperty { name, .. }
            | I::DefineProperty { name, .. } => Cache::Property(PropertyCache::new(owner, self.key(vm, name)?)),
            I::GetLength { .. } => Cache::Property(PropertyCache::new(owner, key!(vm, "length"))),
            I::InstanceOf { .. } => Cache::Property(PropertyCache::new(owner, key!(vm, "@@hasInstance"))),
            I::GetElement { .. }
            | I::GetIndex { .. }
            | I::SetElement { .. }
            | I::DefineElement { .. }
            | I::GetPrivate { .. }
            | I::SetPrivate { .. }
            | I::DefinePrivate { .. } => Cache::Element(ElementCache::new(owner)),
            I::GetGlobal { name, .. } | I::SetGlobal { name, .. } => {
                Cache::Global(GlobalCache::new(owner, self.key(vm, name)?))
            }
            I::CallFunction { .. }
            | I::CallMethod { .. }
            | I::Call { .. }
            | I::CallSpread { .. }
            | I::Construct { .. } => Cache::Call(CallCache::new(owner)),
            I::CreateThis { .. } => Cache::Construct(ConstructCache::new(owner)),
            _ => return Ok(None),
        }))
    }

    fn key(&mut self, vm: &mut Vm, index: ConstantIndex) -> JsResult<PropertyKey> {
        self.constant(vm, index)?.to_property_key(vm)
    }

    fn constant(&mut self, vm: &mut Vm, index: ConstantIndex) -> JsResult<Value> {
        if self.values.get(index.index()).is_empty() {
            self.values.set(index.index(), materialize(vm, &self.bytecode.constants[index.index()])?);
        }
        Ok(self.values.get(index.index()))
    }
}

fn template_array<'a>(vm: &mut Vm, strings: impl Iterator<Item = Option<&'a tierup_bytecode::Text>>) -> Object {
    let mut values = List::new();
    strings.for_each(|text| values.push(vm, text.map_or(Value::UNDEFINED, |text| vm.intern(text.into()).into())));
    Object::array_from_list(vm, values)
}

fn materialize(vm: &mut Vm, constant: &Constant) -> JsResult<Value> {
    Ok(match constant {
        Constant::Number(number) => (*number).into(),
        Constant::String(text) => vm.intern(text.into()).into(),
        Constant::BigInt(digits) => Value::from(JsString::from_str(vm, digits)).to_bigint(vm)?.into(),
        Constant::IteratorSymbol => vm.well_known("iterator").into(),
        Constant::Keys(keys) => {
            let capacity =
                if keys.is_empty() { Object::DEFAULT_CAPACITY } else { keys.len().min(MAX_LITERAL_CAPACITY) as u8 };
            let root = Shape::root(vm, Kind::Object, vm.realm().object_shape().prototype, capacity);
            let add =
                |shape: Shape, name| shape.with_property(vm, PropertyKey::from_chars(vm, name), Attributes::PLAIN);
            keys.iter().map(Into::into).fold(root, add).into()
        }
        Constant::Array(items) => {
            let mut values = List::with_capacity(vm, items.len().max(1));
            for item in items {
                let value = materialize(vm, item)?;
                values.push(vm, value);
            }
            values.into_store().into()
        }
        Constant::Template { cooked, raw } => {
            let raw = template_array(vm, raw.iter().map(Some));
            let strings = template_array(vm, cooked.iter().map(Option::as_ref));
            strings.put(vm, key!(vm, "raw"), raw, Attributes::empty());
            for array in [raw, strings] {
                array.prevent_extensions(vm)?;
                array.ordinary_restrict(vm, true);
            }
            strings.into()
        }
        Constant::RegExp { pattern, flags } => {
            Store::with_values(vm, &[vm.intern(pattern.into()).into(), vm.intern(flags.into()).into()], 3).into()
        }
    })
}
