//! Makes an instance: checks its imports, fills in its context, and applies its segments.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::activation::Activation;
use super::context::Block;
use super::holdings::Holding;
use super::{Context, Function, MemoryData, Outcome, Owned, Store, TableData, Vm, operations};
use crate::module::{Constant, FuncIndex, SegmentMode};
use crate::types::Kind;
use crate::{Error, Extern, Module, Result, interpreter, lower};

impl Store {
    /// Does everything but run the start function.
    pub(crate) fn instantiate(&self, module: &Module, imports: &[Extern]) -> Result<Vm> {
        self.check_imports(module, imports)?;
        let (info, _pin) = (&module.0, self.pin());
        let block = Block::new(Context {
            memory_base: Cell::default(),
            memory_length: Cell::new(Owned((&self.no_memory).into())),
            native_stack_limit: self.native_stack_limit,
            value_stack_limit: self.value_stack_limit(),
            pending_interrupts: self.backend.limit().pending_flags(),
            activations: Activation::chain(),
            store: self.pointer(),
            module: self.tiering.module_state(&self.backend, module),
            imports: imports.to_vec(),
            parts: RefCell::default(),
            elements: RefCell::default(),
            dropped_data: info.data.iter().map(|_| Cell::new(false)).collect(),
        });
        let vm = self.own(block).vm();
        self.link(vm)?;
        self.initialize_globals(vm)?;
        self.create_tables(vm)?;
        self.apply_segments(vm)?;
        Ok(vm)
    }

    fn check_imports(&self, module: &Module, imports: &[Extern]) -> Result<()> {
        let wanted = module.imports();
        if imports.len() != wanted.len() {
            return Err(Error::Link(format!("the module has {} imports, and got {}", wanted.len(), imports.len())));
        }
        match wanted.iter().zip(imports).find(|(wanted, given)| !given.ty(self).satisfies(wanted.ty)) {
            Some((wanted, given)) => Err(Error::Link(format!(
                "incompatible import type for {:?} {:?}: expected {}, found {}",
                wanted.module,
                wanted.name,
                wanted.ty,
                given.ty(self)
            ))),
            None => Ok(()),
        }
    }

    /// Fills in imports, functions, memories, allocators and tags.
    fn link(&self, vm: Vm) -> Result<()> {
        let (info, layout) = (vm.info(), &vm.info().layout);
        let (mut functions, mut tables, mut memories, mut globals, mut tags) = (0.., 0.., 0.., 0.., 0..);
        let next = |indices: &mut std::ops::RangeFrom<u32>| indices.next().expect("the range is endless");
        // SAFETY: each value goes where the layout puts its kind, and no code has seen the context yet.
        unsafe {
            for import in &vm.imports {
                match import {
                    Extern::Func(it) => vm.initialize(layout.function(FuncIndex(next(&mut functions))), it.0.get(self)),
                    Extern::Table(it) => vm.initialize(layout.table(next(&mut tables)), it.0.get(self)),
                    Extern::Memory(it) => vm.initialize(layout.memory(next(&mut memories)), it.0.get(self)),
                    Extern::Global(it) => vm.initialize(layout.global(next(&mut globals)), it.cell.get(self)),
                    Extern::Tag(it) => vm.initialize(layout.tag(next(&mut tags)), it.0.get(self)),
                }
            }
            for index in (functions.start..info.functions.len() as u32).map(FuncIndex) {
                vm.initialize(layout.function(index), Function::new(info.function_type(index), Some(vm), index));
                self.link_entry(vm.function(index));
            }
            for index in memories.start..info.memories.len() as u32 {
                vm.initialize(
                    layout.memory(index),
                    self.own_part(vm, MemoryData::new(self, info.memories[index as usize])?),
                );
            }
            for (index, ty) in (0..).zip(&info.types).filter(|(_, ty)| ty.is_small_struct()) {
                vm.initialize(layout.allocator(index), self.heap()?.bump(ty.size as usize));
            }
            for index in tags.start..info.tags.len() as u32 {
                vm.initialize(layout.tag(index), self.own_part(vm, info.tags[index as usize]));
            }
        }
        if !info.memories.is_empty() {
            let memory = vm.memory(0);
            vm.memory_base.set(memory.base.as_ptr());
            vm.memory_length.set(Owned((&memory.length).into()));
        }
        Ok(())
    }

    fn initialize_globals(&self, vm: Vm) -> Result<()> {
        for (index, ty) in (0..).zip(&vm.info().globals) {
            if let Some(value) = vm.info().global_value(index) {
                vm.own_global(index).set(self.evaluate(vm, value, ty.content.kind())?);
            }
        }
        Ok(())
    }

    fn create_tables(&self, vm: Vm) -> Result<()> {
        let info = vm.info();
        for (index, value) in (info.tables.len() - info.table_values.len()..).zip(&info.table_values) {
            let table =
                self.own_part(vm, TableData::new(self, info.tables[index], self.evaluate(vm, value, Kind::I64)?[0])?);
            // SAFETY: the layout puts a pointer to the table there, and constant expressions do not use tables.
            unsafe { vm.initialize(info.layout.table(index as u32), table) };
        }
        Ok(())
    }

    fn own_part<T: Holding>(&self, vm: Vm, part: T) -> Owned<T> {
        let part = self.own(part);
        vm.parts.borrow_mut().push(part.address());
        part
    }

    fn apply_segments(&self, vm: Vm) -> Result<()> {
        let info = vm.info();
        for (index, segment) in info.elements.iter().enumerate() {
            vm.elements.borrow_mut().push(Vec::with_capacity(segment.items.len()));
            for item in &segment.items {
                let [value, _] = self.evaluate(vm, item, Kind::I64)?;
                vm.elements.borrow_mut()[index].push(value);
            }
        }
        for (index, segment) in (0..).zip(&info.elements) {
            if let SegmentMode::Active { target, offset } = &segment.mode {
                let [start, _] = self.evaluate(vm, offset, info.tables[*target as usize].limits.index_kind())?;
                operations::table_init(vm, &[start, 0, segment.items.len() as u64, (*target).into(), index])?;
            }
            if !matches!(segment.mode, SegmentMode::Passive) {
                operations::element_drop(vm, &[index])?;
            }
        }
        for (index, segment) in (0..).zip(&info.data) {
            if let SegmentMode::Active { target, offset } = &segment.mode {
                let [start, _] = self.evaluate(vm, offset, info.memories[*target as usize].limits.index_kind())?;
                vm.memory((*target).into()).write(start, vm.data_segment(index))?;
                operations::data_drop(vm, &[index])?;
            }
        }
        Ok(())
    }

    fn evaluate(&self, vm: Vm, constant: &Constant, kind: Kind) -> Result<[u64; 2]> {
        let code = match constant {
            Constant::Bits(bits) => return Ok([*bits, 0]),
            Constant::Function(index) => return Ok([vm.function(*index).to_bits(), 0]),
            Constant::Code(code) => code,
        };
        let body = lower::expression(vm.info(), code, kind);
        let bytecode = Rc::new(interpreter::translate(&body, &vm.info().layout, None, false));
        let (start, slots) = (bytecode.start(), self.stack_top.get());
        vm.module.bytecode.borrow_mut().insert(start as usize, bytecode);
        // SAFETY: the code takes no arguments, and the top of the stack is free.
        let outcome = unsafe { interpreter::run(vm, start, None, slots) };
        vm.module.bytecode.borrow_mut().remove(&(start as usize));
        self.stack_top.set(slots);
        match outcome {
            // SAFETY: the code left its result there.
            Outcome::Returned => Ok(unsafe { slots.cast::<[u64; 2]>().read() }),
            _ => Err(self.take_error()),
        }
    }
}
