//! Realms: a global object, a set of built-in objects, and what is assumed about them.

mod intrinsic;
mod library;

use std::cell::{Cell, RefCell};

use tierup_heap::{CellPtr, Gc, trace_fields};

pub use intrinsic::{Intrinsic, Member};
pub use library::Library;

use crate::{Attributes, Kind, Object, Shape, StaticSlot, Value, Vm, Watchpoint, key};

/// The slots that a global object starts with. Outgrowing them ends every assumption about where globals are.
const GLOBAL_SLOTS: usize = 500;

#[derive(Default)]
pub struct RealmData {
    global: Cell<Option<Object>>,
    lexicals: Cell<Option<Object>>,
    object_shape: Cell<Option<Shape>>,
    array_shape: Cell<Option<Shape>>,
    statics: RefCell<Vec<Value>>,
}
trace_fields!(RealmData { global, lexicals, object_shape, array_shape, statics });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Realm(pub(crate) Gc<RealmData>);
crate::value::cell_wrapper!(Realm);

impl Realm {
    pub fn from_value(value: Value) -> Option<Realm> {
        value.as_gc().map(Realm)
    }

    #[inline]
    pub fn global(self) -> Object {
        self.0.global.get().expect("the realm is set up")
    }

    /// The `let`, `const` and `class` bindings of scripts, as the properties of an object that programs cannot reach.
    /// One that is not initialized holds the empty value, and a constant is not writable. Adding one that hides a
    /// property of the global object takes [`Object::notify`] and [`Object::notify_layout`] on that object.
    #[inline]
    pub fn lexicals(self) -> Object {
        self.0.lexicals.get().expect("the realm is set up")
    }

    /// The shape of `{}`.
    #[inline]
    pub fn object_shape(self) -> Shape {
        self.0.object_shape.get().expect("the realm is set up")
    }

    /// The shape of a new array, once one has been made.
    pub fn known_array_shape(self) -> Option<Shape> {
        self.0.array_shape.get()
    }

    #[inline(always)]
    pub(crate) fn cached(self, slot: &StaticSlot) -> Option<Value> {
        // SAFETY: the table is borrowed mutably only for the length of `cache`.
        slot.get(unsafe { &*self.0.statics.as_ptr() })
    }

    pub(crate) fn cache(self, slot: &StaticSlot, value: Value) {
        slot.fill(&mut self.0.edit().statics.borrow_mut(), value);
    }
}

/// A value that each realm makes once, on first use: a shape, or a `Gc<T>` of some built-in's state.
pub struct PerRealm {
    slot: StaticSlot,
    make: fn(&mut Vm) -> Value,
}

impl PerRealm {
    pub const fn new(make: fn(&mut Vm) -> Value) -> PerRealm {
        PerRealm { slot: StaticSlot::new(), make }
    }
}

/// Something that fast paths take for granted about a realm's built-ins, such as that a method is untouched.
pub struct Assumption {
    slot: StaticSlot,
    check: fn(&mut Vm, &Watchpoint) -> bool,
}

impl Assumption {
    /// `check` says whether it is true now, and looks through [`Object::watch_constant`] with the given watchpoint.
    /// It runs again only after something that it looked at has changed.
    pub const fn new(check: fn(&mut Vm, &Watchpoint) -> bool) -> Assumption {
        Assumption { slot: StaticSlot::new(), check }
    }
}

struct Verdict {
    watchpoint: Watchpoint,
    is_true: bool,
}
trace_fields!(Verdict {});

impl Vm {
    /// Makes another realm, with its own global object and built-ins.
    pub fn new_realm(&mut self) -> Realm {
        self.has_many_realms = true;
        let realm = Realm(Gc::new(&self.heap, RealmData::default()));
        self.in_realm(realm, Vm::set_up_realm);
        realm
    }

    pub(crate) fn set_up_realm(&mut self) {
        let prototype = Some(self.intrinsic(self.library.object_prototype));
        let realm = self.realm().0.edit();
        realm.object_shape.set(Some(Shape::root(self, Kind::Object, prototype, Object::DEFAULT_CAPACITY)));
        let global = Object::from_shape(self, Shape::root(self, Kind::Object, prototype, 0));
        let lexicals = Object::from_shape(self, Shape::root(self, Kind::Object, None, 0));
        realm.global.set(Some(global));
        realm.lexicals.set(Some(lexicals));
        for object in [global, lexicals] {
            object.reserve_slot(self, GLOBAL_SLOTS);
            object.watched_shape(self);
        }
        global.put(self, key!(self, "globalThis"), global, Attributes::HIDDEN);
        global.put(self, key!(self, "undefined"), Value::UNDEFINED, Attributes::empty());
        global.put(self, key!(self, "NaN"), Value::NAN, Attributes::empty());
        global.put(self, key!(self, "Infinity"), f64::INFINITY, Attributes::empty());
        self.library.globals.iter().for_each(|members| self.install(global, members));
    }

    /// The realm of the running function. Calls between JavaScript functions do not keep track of it, so once there
    /// are several it is found from the top frame, unless Rust code has been entered since.
    #[inline(always)]
    pub fn realm(&self) -> Realm {
        let entered = self.entered_realm.expect("the engine is set up");
        if !self.has_many_realms || self.realm_frame == self.frame {
            return entered;
        }
        self.frames().next().map_or(entered, |frame| frame.code.realm)
    }

    #[inline]
    pub fn in_realm<R>(&mut self, realm: Realm, run: impl FnOnce(&mut Vm) -> R) -> R {
        let outer = (self.entered_realm, self.realm_frame);
        (self.entered_realm, self.realm_frame) = (Some(realm), self.frame);
        let result = run(self);
        (self.entered_realm, self.realm_frame) = outer;
        result
    }

    #[inline]
    pub fn global(&self) -> Object {
        self.realm().global()
    }

    /// The shape of a new array.
    #[inline(always)]
    pub fn array_shape(&mut self) -> Shape {
        self.realm().0.array_shape.get().unwrap_or_else(|| self.make_array_shape())
    }

    #[cold]
    fn make_array_shape(&mut self) -> Shape {
        let prototype = self.intrinsic(self.library.array_prototype);
        let shape = Object::array_shape(self, Some(prototype));
        self.realm().0.edit().array_shape.set(Some(shape));
        shape
    }

    #[inline]
    pub fn per_realm(&mut self, definition: &'static PerRealm) -> Value {
        #[cold]
        fn make(vm: &mut Vm, definition: &'static PerRealm) -> Value {
            let value = (definition.make)(vm);
            vm.realm().cache(&definition.slot, value);
            value
        }
        self.realm().cached(&definition.slot).unwrap_or_else(|| make(self, definition))
    }

    /// [`Vm::per_realm`], for a definition that makes a shape.
    #[inline]
    pub fn per_realm_shape(&mut self, definition: &'static PerRealm) -> Shape {
        Shape(self.per_realm(definition).as_gc().expect("the definition makes a shape"))
    }

    /// Whether an assumption is true in the current realm.
    #[inline]
    pub fn holds(&mut self, assumption: &'static Assumption) -> bool {
        self.verdict(assumption).is_true
    }

    /// If an assumption is true, the watchpoint that holds while it stays so.
    pub fn watch_assumption(&mut self, assumption: &'static Assumption) -> Option<Watchpoint> {
        let verdict = self.verdict(assumption);
        verdict.is_true.then(|| verdict.watchpoint.clone())
    }

    #[inline]
    fn verdict(&mut self, assumption: &'static Assumption) -> Gc<Verdict> {
        #[cold]
        fn decide(vm: &mut Vm, assumption: &'static Assumption) -> Gc<Verdict> {
            let watchpoint = Watchpoint::new();
            let is_true = (assumption.check)(vm, &watchpoint);
            let verdict = Gc::new(&vm.heap, Verdict { watchpoint, is_true });
            vm.realm().cache(&assumption.slot, verdict.into());
            verdict
        }
        // SAFETY: only `decide` fills this slot.
        let verdict = |cell: CellPtr| unsafe { Gc::<Verdict>::from_cell(cell) };
        let known = self.realm().cached(&assumption.slot).and_then(Value::as_cell).map(verdict);
        known.filter(|verdict| verdict.watchpoint.holds()).unwrap_or_else(|| decide(self, assumption))
    }

    /// The prototype that a primitive's properties come from. `undefined` and `null` have none.
    pub fn primitive_prototype(&mut self, value: Value) -> Option<Object> {
        let prototype = match value.kind() {
            Some(Kind::String) => self.library.string_prototype,
            Some(Kind::Symbol) => self.library.symbol_prototype,
            Some(_) => self.library.bigint_prototype,
            None if value.is_number() => self.library.number_prototype,
            None => value.as_bool().map(|_| self.library.boolean_prototype)?,
        };
        Some(self.intrinsic(prototype))
    }
}
