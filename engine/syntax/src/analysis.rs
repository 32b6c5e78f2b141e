//! Scope analysis, done while parsing.
//!
//! Uses of names pile up on one stack. Closing a scope takes off those that it declares and leaves the rest to its
//! parent, so what is left when a function closes is its free names. Repeats of a name are merged.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::ast::FunctionId;
use crate::names::{Name, Names};
use crate::scope::{Scope, ScopeFlags, ScopeKind, Use, Variable, VariableKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub name: Name,
    pub uses: Use,
    pub position: u32,
}

/// Scopes with more variables than this get a hash table.
const FEW: usize = 12;

#[derive(Default)]
struct Variables {
    list: Vec<Variable>,
    index: FxHashMap<Name, usize>,
    /// A bit for each name modulo 64: most look-ups miss, and end here.
    filter: u64,
}

impl Variables {
    #[inline]
    fn find(&mut self, name: Name) -> Option<&mut Variable> {
        if self.filter & 1 << (name.index() % 64) == 0 {
            None
        } else if self.list.len() <= FEW {
            self.list.iter_mut().find(|variable| variable.name == name)
        } else {
            self.index.get(&name).map(|&index| &mut self.list[index])
        }
    }

    fn add(&mut self, name: Name, kind: VariableKind) {
        self.filter |= 1 << (name.index() % 64);
        self.list.push(Variable { name, kind, uses: Use::empty(), initialized_at: 0 });
        if self.list.len() > FEW {
            let unindexed = self.list.iter().enumerate().skip(self.index.len());
            self.index.extend(unindexed.map(|(index, variable)| (variable.name, index)));
        }
    }

    fn clear(&mut self) {
        if self.list.len() > FEW {
            self.index = FxHashMap::default();
        }
        self.list.clear();
        self.filter = 0;
    }
}

struct OpenScope {
    kind: ScopeKind,
    flags: ScopeFlags,
    start: u32,
    first_reference: usize,
    variables: Variables,
    /// In a scope that holds `var`s: where each was last declared, so that a block can tell if one passed through it.
    last_var: FxHashMap<Name, u32>,
    functions: Vec<(Name, FunctionId)>,
    /// Functions of inner blocks that no scope on the way here has kept from becoming a `var`.
    hoistable: Vec<(Name, FunctionId)>,
    /// The same for this block's own functions.
    own_hoistable: Vec<(Name, FunctionId)>,
    /// The index of the nearest scope that holds `var`s.
    var_scope: usize,
}

/// The name is already declared in a way that excludes the new declaration.
pub(crate) struct Conflict;

#[derive(Default)]
pub(crate) struct Analysis {
    /// The first `depth` are open. The rest are kept for their memory.
    scopes: Vec<OpenScope>,
    depth: usize,
    first_reference: usize,
    pub references: Vec<Reference>,
}

impl Analysis {
    fn current(&mut self) -> &mut OpenScope {
        &mut self.scopes[self.depth - 1]
    }

    pub fn kind(&self) -> ScopeKind {
        self.scopes[self.depth - 1].kind
    }

    pub fn variables(&mut self) -> &mut [Variable] {
        &mut self.current().variables.list
    }

    pub fn find(&mut self, name: Name) -> Option<&mut Variable> {
        self.current().variables.find(name)
    }

    pub fn add_flags(&mut self, flags: ScopeFlags) {
        self.current().flags |= flags;
    }

    pub fn open(&mut self, kind: ScopeKind, start: u32) {
        self.first_reference = self.references.len();
        let var_scope = if kind.holds_vars() { self.depth } else { self.current().var_scope };
        let (flags, first_reference) = (ScopeFlags::empty(), self.first_reference);
        match self.scopes.get_mut(self.depth) {
            Some(scope) => {
                (scope.kind, scope.flags, scope.start) = (kind, flags, start);
                (scope.first_reference, scope.var_scope) = (first_reference, var_scope);
            }
            None => self.scopes.push(OpenScope {
                kind,
                flags,
                start,
                first_reference,
                var_scope,
                variables: Variables::default(),
                last_var: FxHashMap::default(),
                functions: Vec::new(),
                hoistable: Vec::new(),
                own_hoistable: Vec::new(),
            }),
        }
        self.depth += 1;
    }

    #[inline]
    pub fn reference(&mut self, names: &mut Names, name: Name, uses: Use, position: u32) {
        // The mark is the name's place on the stack if it has one, and is stale otherwise.
        let mark = &mut names.marks[name.index()];
        match self.references.get_mut(*mark as usize) {
            Some(known) if known.name == name && *mark as usize >= self.first_reference => known.uses.add(uses),
            _ => {
                *mark = self.references.len() as u32;
                self.references.push(Reference { name, uses: uses | Use::REFERENCED, position });
            }
        }
    }

    pub fn direct_eval(&mut self, strict: bool) {
        self.add_flags(ScopeFlags::CONTAINS_EVAL);
        if !strict {
            let var_scope = self.current().var_scope;
            self.scopes[var_scope].flags |= ScopeFlags::EXTENSIBLE;
        }
    }

    /// Adds a variable to the current scope unless it has one of that name.
    pub fn declare_if_absent(&mut self, name: Name, kind: VariableKind) -> Result<(), Conflict> {
        let variables = &mut self.current().variables;
        if variables.find(name).is_some() {
            return Err(Conflict);
        }
        variables.add(name, kind);
        Ok(())
    }

    pub fn declare_lexical(&mut self, name: Name, kind: VariableKind) -> Result<(), Conflict> {
        let &mut OpenScope { kind: scope_kind, start, var_scope, .. } = self.current();
        let passed_through = self.scopes[var_scope].last_var.get(&name).is_some_and(|&position| position >= start);
        let is_parameter = scope_kind == ScopeKind::Body && self.parent_declares(name);
        if passed_through || is_parameter { Err(Conflict) } else { self.declare_if_absent(name, kind) }
    }

    fn parent_declares(&mut self, name: Name) -> bool {
        self.scopes[self.depth - 2].variables.find(name).is_some()
    }

    /// A name that both the current scope and its parent declare.
    pub fn shadowed_in_parent(&mut self) -> Option<Variable> {
        let [.., parent, scope] = &mut self.scopes[..self.depth] else { return None };
        scope.variables.list.iter().copied().find(|variable| parent.variables.find(variable.name).is_some())
    }

    pub fn declare_var(&mut self, name: Name, position: u32) -> Result<(), Conflict> {
        let var_scope = self.current().var_scope;
        let excludes = |scope: &mut OpenScope| scope.variables.find(name).is_some_and(|v| v.kind.excludes_var());
        if self.scopes[var_scope..self.depth].iter_mut().any(excludes) {
            return Err(Conflict);
        }
        let scope = &mut self.scopes[var_scope];
        if var_scope != self.depth - 1 {
            scope.last_var.insert(name, position);
        }
        if scope.variables.find(name).is_none() {
            scope.variables.add(name, VariableKind::Var);
        }
        Ok(())
    }

    pub fn declare_function(&mut self, name: Name, id: FunctionId, plain: bool, strict: bool) -> Result<(), Conflict> {
        let kind = self.kind();
        if kind.holds_vars() && kind != ScopeKind::Module {
            self.declare_var(name, 0)?;
        } else {
            let legacy = plain && !strict;
            if !(legacy && self.find(name).is_some_and(|variable| variable.kind == VariableKind::BlockFunction)) {
                let kind = if plain { VariableKind::BlockFunction } else { VariableKind::ResumableFunction };
                self.declare_lexical(name, kind)?;
            }
            if legacy {
                self.current().own_hoistable.push((name, id));
            }
        }
        self.current().functions.push((name, id));
        Ok(())
    }

    /// Whether the current scope or one within it uses `name` without declaring it.
    pub fn uses(&self, name: Name) -> bool {
        self.scopes[self.depth - 1].flags.contains(ScopeFlags::CONTAINS_EVAL)
            || self.references[self.first_reference..].iter().any(|reference| reference.name == name)
    }

    /// Decides which functions of inner blocks get past the current scope, and makes them `var`s if it holds those.
    fn hoist_block_functions(&mut self) -> Vec<FunctionId> {
        let mut hoistable = std::mem::take(&mut self.current().hoistable);
        let kind = self.kind();
        hoistable.retain(|&(name, _)| {
            let blocks =
                |variable: &mut Variable| variable.kind.excludes_var() || variable.kind == VariableKind::Parameter;
            !(self.find(name).is_some_and(blocks) || kind == ScopeKind::Body && self.parent_declares(name))
        });
        if !kind.holds_vars() {
            hoistable.append(&mut self.current().own_hoistable);
            self.scopes[self.depth - 2].hoistable.append(&mut hoistable);
        }
        for &(name, _) in &hoistable {
            let _ = self.declare_if_absent(name, VariableKind::HoistedFromBlock);
            self.find(name).into_iter().for_each(|variable| variable.uses |= Use::ASSIGNED | Use::REASSIGNED);
        }
        let mut hoisted: Vec<_> = hoistable.into_iter().map(|(_, id)| id).collect();
        hoisted.sort_by_key(|id| id.0);
        hoisted
    }

    /// Closes the current scope. It is only written out if there is an arena for it.
    pub fn close<'a>(&mut self, names: &mut Names, arena: Option<&'a Bump>) -> (&'a Scope<'a>, ScopeFlags) {
        let scope = self.current();
        let has_hoistable = !scope.hoistable.is_empty() || !scope.own_hoistable.is_empty();
        let hoisted = if has_hoistable { self.hoist_block_functions() } else { Vec::new() };
        self.depth -= 1;
        let (open, [scope, ..]) = self.scopes.split_at_mut(self.depth) else { unreachable!("a scope is open") };
        self.first_reference = open.last().map_or(0, |parent| parent.first_reference);
        if let Some(parent) = open.last_mut() {
            parent.flags |= scope.flags & ScopeFlags::CONTAINS_EVAL;
        }
        if !scope.variables.list.is_empty() || scope.kind == ScopeKind::Initializer {
            resolve(scope, &mut self.references, names);
        }

        let flags = scope.flags;
        let is_trivial = scope.kind == ScopeKind::Block && scope.variables.list.is_empty();
        let closed = arena.filter(|_| !is_trivial).map_or(Scope::EMPTY, |arena| {
            if flags.contains(ScopeFlags::CONTAINS_EVAL) {
                scope.variables.list.iter_mut().for_each(|variable| variable.uses = Use::all());
            }
            arena.alloc(Scope {
                kind: scope.kind,
                flags,
                start: scope.start,
                variables: arena.alloc_slice_copy(&scope.variables.list),
                functions: arena.alloc_slice_copy(&scope.functions),
                hoisted_from_blocks: arena.alloc_slice_copy(&hoisted),
            })
        });
        scope.variables.clear();
        scope.functions.clear();
        if !scope.last_var.is_empty() {
            scope.last_var = FxHashMap::default();
        }
        (closed, flags)
    }

    /// Takes the references from `first` on off the stack, each name once.
    pub fn take_free(&mut self, first: usize, names: &mut Names) -> Box<[Reference]> {
        compact(&mut self.references, first, names, |_| true);
        self.references
            .drain(first..)
            .map(|reference| Reference { uses: reference.uses.seen_from_outside(), ..reference })
            .collect()
    }
}

/// Credits the scope's variables with their uses and drops those from the stack.
fn resolve(scope: &mut OpenScope, references: &mut Vec<Reference>, names: &mut Names) {
    compact(references, scope.first_reference, names, |reference| {
        let variable = scope.variables.find(reference.name).map(|variable| variable.uses.add(reference.uses));
        if scope.kind == ScopeKind::Initializer {
            reference.uses = reference.uses.seen_from_outside();
        }
        variable.is_none()
    });
}

/// Keeps the references from `first` on that pass `keep`, merging those of one name.
#[inline]
fn compact(
    references: &mut Vec<Reference>,
    first: usize,
    names: &mut Names,
    mut keep: impl FnMut(&mut Reference) -> bool,
) {
    let mut end = first;
    for index in first..references.len() {
        let mut reference = references[index];
        if !keep(&mut reference) {
            continue;
        }
        let mark = &mut names.marks[reference.name.index()];
        match references[first..end].get_mut((*mark as usize).wrapping_sub(first)) {
            Some(known) if known.name == reference.name => known.uses.add(reference.uses),
            _ => {
                *mark = end as u32;
                references[end] = reference;
                end += 1;
            }
        }
    }
    references.truncate(end);
}
