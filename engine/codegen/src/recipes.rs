//! What each entry of a property cache does, spelled once for both compilers as a few primitive steps.
//!
//! A compiler tests the receiver's shape and the entry's watchpoint in its own way, and then gives its steps for that
//! entry to [`read`] or [`write`]. An entry for an accessor has no steps: it is a call, or a miss.

use tierup_vm::cache::Action;

/// The primitive steps, for one entry. A step that cannot go on misses or exits, before anything has been written.
pub trait Steps {
    type Value: Copy;

    fn action(&self) -> Action;
    /// The entry's constant: its result, or the prototype that holds the property.
    fn constant(&mut self) -> Self::Value;
    fn string_length(&mut self, string: Self::Value) -> Self::Value;
    fn typed_array_length(&mut self, array: Self::Value) -> Self::Value;
    /// An object's store of slots.
    fn slots(&mut self, object: Self::Value) -> Self::Value;
    /// The same, once it is large enough to hold the entry's offset.
    fn slots_with_room(&mut self, object: Self::Value) -> Self::Value;
    /// Reads at the entry's offset.
    fn load(&mut self, base: Self::Value) -> Self::Value;
    /// The same, for a property that is empty until it has been made.
    fn load_if_made(&mut self, base: Self::Value) -> Self::Value;
    /// Writes at the entry's offset.
    fn store(&mut self, base: Self::Value, value: Self::Value);
    /// The same, and gives `object` the entry's next shape.
    fn add(&mut self, object: Self::Value, base: Self::Value, value: Self::Value);
}

/// Gives nothing, having taken no step, if the entry is not one that reads data.
pub fn read<S: Steps>(steps: &mut S, object: S::Value) -> Option<S::Value> {
    let base = match steps.action() {
        Action::Constant => return Some(steps.constant()),
        Action::StringLength => return Some(steps.string_length(object)),
        Action::TypedArrayLength => return Some(steps.typed_array_length(object)),
        Action::LazyInline => return Some(steps.load_if_made(object)),
        Action::Inline => object,
        Action::OutOfLine => steps.slots(object),
        Action::InheritedInline => steps.constant(),
        Action::InheritedOutOfLine => {
            let prototype = steps.constant();
            steps.slots(prototype)
        }
        Action::Call | Action::OwnAccessor | Action::AddInline | Action::AddOutOfLine => return None,
    };
    Some(steps.load(base))
}

/// Gives nothing, having taken no step, if the entry is not one that writes data.
pub fn write<S: Steps>(steps: &mut S, object: S::Value, value: S::Value) -> Option<()> {
    match steps.action() {
        Action::Inline => steps.store(object, value),
        Action::OutOfLine => {
            let slots = steps.slots(object);
            steps.store(slots, value);
        }
        Action::AddInline => steps.add(object, object, value),
        Action::AddOutOfLine => {
            let slots = steps.slots_with_room(object);
            steps.add(object, slots, value);
        }
        _ => return None,
    }
    Some(())
}
