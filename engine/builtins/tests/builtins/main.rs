//! The library with no host. Its behaviour is tested by the scripts in the workspace's `tests/js`.

use tierup_backend::{Backend, Settings};
use tierup_vm::{Value, Vm, key};

#[test]
fn a_realm_makes_its_built_ins_on_first_touch_under_collector_stress() {
    let settings = Settings { gc_stress: 1, gc_verify: true, ..Settings::default() };
    let vm: &mut Vm = &mut Vm::start(Backend::new(settings), &tierup_builtins::LIBRARY).unwrap();
    let constructor = vm.global().get(vm, key!(vm, "Boolean")).unwrap().as_object().unwrap();
    let wrapper = vm.construct(constructor, &[Value::int32(1)], None).unwrap();
    assert_eq!(Value::from(wrapper).to_js_string(vm).unwrap().to_string(), "true");
}
