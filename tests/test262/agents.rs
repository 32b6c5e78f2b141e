//! `$262.agent`: more engines, each on a thread of its own, that share memory with the test's.

use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tierup::host::{from_text, to_text};
use tierup::{Engine, Error, Interrupter, Options};
use tierup_builtins::binary::{Buffer, SharedMemory};
use tierup_vm::{Call, Intrinsic, JsResult, Member, Value, Vm, trace_fields};

type Broadcast = (SharedMemory, f64);

struct Started {
    broadcasts: SyncSender<Broadcast>,
    interrupter: Interrupter,
    thread: JoinHandle<()>,
}

/// One engine's ends of the channels. Reports from every agent go to the test's engine.
struct Agent {
    options: Options,
    origin: Instant,
    reports: (Sender<String>, Receiver<String>),
    broadcasts: Option<Receiver<Broadcast>>,
    started: Vec<Started>,
}
trace_fields!(Agent {});

impl Default for Agent {
    fn default() -> Agent {
        let options = Options::default();
        Agent { options, origin: Instant::now(), reports: channel(), broadcasts: None, started: Vec::new() }
    }
}

pub static AGENT: Intrinsic =
    Intrinsic::object(
        "agent",
        &[
            Member::method("start", 1, start),
            Member::method("broadcast", 2, broadcast),
            Member::method("receiveBroadcast", 1, receive_broadcast),
            Member::method("report", 1, |vm, call| {
                let report = to_text(vm, call.arg(0))?;
                Ok(vm.state::<Agent>().reports.0.send(report).is_ok().into())
            }),
            Member::method("getReport", 0, |vm, _| {
                vm.state::<Agent>().reports.1.try_recv().map_or(Ok(Value::NULL), |report| from_text(vm, &report))
            }),
            Member::method("sleep", 1, |vm, call| {
                thread::sleep(Duration::from_millis(call.arg(0).to_length(vm)?));
                Ok(Value::UNDEFINED)
            }),
            Member::method("monotonicNow", 0, |vm, _| {
                Ok((vm.state::<Agent>().origin.elapsed().as_secs_f64() * 1e3).into())
            }),
            Member::method("leaving", 0, |_, _| Ok(Value::UNDEFINED)),
        ],
    );

pub fn configure(vm: &Vm, options: &Options) {
    vm.state::<Agent>().edit().options = options.clone();
}

fn start(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (text, parent) = (to_text(vm, call.arg(0))?, vm.state::<Agent>());
    let (options, origin, reports) = (parent.options.clone(), parent.origin, parent.reports.0.clone());
    let ((broadcasts, received), (is_running, running)) = (sync_channel(0), channel());
    let thread = thread::spawn(move || {
        let mut engine = Engine::new(options.clone()).expect("an agent's engine starts");
        crate::host_object::install(engine.vm(), &options, true);
        let mut agent = engine.vm().state::<Agent>().edit();
        (agent.origin, agent.reports.0, agent.broadcasts) = (origin, reports, Some(received));
        drop(agent);
        is_running.send(engine.interrupter()).expect("the test waits for its agent");
        if let Err(error @ Error::Uncaught(_)) = engine.eval(&text).and_then(|_| engine.run_event_loop()) {
            eprintln!("in an agent: {error}");
        }
    });
    let interrupter = running.recv().expect("the agent starts");
    parent.edit().started.push(Started { broadcasts, interrupter, thread });
    Ok(Value::UNDEFINED)
}

fn broadcast(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let memory = Buffer::from_value(call.arg(0)).and_then(Buffer::shared_memory);
    let memory = memory.ok_or_else(|| vm.type_error("Only a SharedArrayBuffer can be broadcast"))?;
    let number = call.arg(1).as_number().unwrap_or_default();
    for agent in &vm.state::<Agent>().started {
        // An agent may have ended without listening.
        let _ = agent.broadcasts.send((memory.clone(), number));
    }
    Ok(Value::UNDEFINED)
}

fn receive_broadcast(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let received = vm.state::<Agent>().broadcasts.as_ref().and_then(|broadcasts| broadcasts.recv().ok());
    let (memory, number) = received.ok_or_else(|| vm.terminate())?;
    let buffer = Buffer::from_shared(vm, memory);
    vm.call(call.arg(0), Value::UNDEFINED, &[buffer.0.into(), number.into()])
}

/// Ends the agents that a test started.
pub fn stop_all(vm: &Vm) {
    let started = std::mem::take(&mut vm.state::<Agent>().edit().started);
    started.iter().for_each(|agent| agent.interrupter.interrupt());
    for Started { broadcasts, thread, .. } in started {
        drop(broadcasts);
        thread.join().expect("an agent does not panic");
    }
}
