//! `brain hook`: reads the agent's JSON, and writes JSON or nothing. Whatever happens, it exits 0 in silence.

use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::args;
use crate::agents::Machine;
use crate::agents::dialect::HookEvent;
use crate::error::{Error, Result};
use crate::hooks::trace::Trace;
use crate::hooks::{self, Call, Input};
use crate::project::Project;

/// No hook works longer than this.
const DEADLINE: Duration = Duration::from_secs(5);
/// How long a hook that gives up may take to record why.
const TIME_TO_RECORD: Duration = Duration::from_millis(250);

/// A panic and the deadline need it too.
static TRACE: OnceLock<Trace> = OnceLock::new();

/// `args` is `None` when the arguments could not be read.
pub fn run(args: Option<&args::Hook>, directory: Option<&Path>, brain: Option<String>) -> ExitCode {
    if std::env::var("BRAIN_HOOKS").is_ok_and(|value| value.trim().eq_ignore_ascii_case("off")) {
        read_input();
        return ExitCode::SUCCESS;
    }
    // A panic's message may quote the prompt, so only its place is kept.
    std::panic::set_hook(Box::new(|panic| {
        give_up(format!("It crashed at {}", panic.location().map(ToString::to_string).unwrap_or_default()))
    }));
    thread::spawn(|| {
        thread::sleep(DEADLINE);
        give_up(format!("It gave up after {} seconds", DEADLINE.as_secs()))
    });
    // Without an environment there is no sidecar to leave a trace in.
    let Ok(env) = super::environment() else {
        read_input();
        return ExitCode::SUCCESS;
    };
    let trace = TRACE.get_or_init(|| Trace { env, event: args.and_then(|args| HookEvent::named(&args.event)) });
    // If even the record of a failure cannot be written, nothing is left to do.
    if let Some(setting) = std::env::var_os("BRAIN_LOG")
        && let Err(error) = trace.start_log(&setting)
    {
        let _ = trace.record_failure(&error.within("BRAIN_LOG").message);
    }
    let agent = args.and_then(|args| args.agent.as_deref());
    if let Err(error) = answer(trace, &read_input(), agent, directory, brain) {
        let _ = trace.record_failure(&error.message);
    }
    ExitCode::SUCCESS
}

/// All of the input is read even when it is not needed, or the agent would meet a closed pipe.
fn read_input() -> Vec<u8> {
    let mut bytes = Vec::new();
    if !std::io::stdin().is_terminal() {
        let _ = std::io::stdin().read_to_end(&mut bytes);
    }
    bytes
}

fn answer(
    trace: &Trace,
    input: &[u8],
    agent: Option<&str>,
    directory: Option<&Path>,
    brain: Option<String>,
) -> Result<()> {
    let started = Instant::now();
    let event = trace.event.ok_or_else(|| Error::new("Its arguments are not those that `brain setup` writes"))?;
    let machine = Machine::of_this_process(None);
    let program = std::env::args_os().next().unwrap_or_default();
    let input = Input::parse(input, &Call { agent, program: &program.to_string_lossy(), machine: &machine })?;
    let folder = directory.or(input.cwd()).unwrap_or(Path::new("."));
    let served = machine.served_project().filter(|_| directory.is_none());
    let project = Project::open(trace.env.clone(), folder, brain)?.or_enclosing(served.as_deref());
    let context = hooks::respond(&project, event, &input)?;
    if let Some(answer) = input.answer(event, context.as_deref()) {
        writeln!(std::io::stdout(), "{answer}")
            .map_err(|cause| Error::new(format!("The agent did not take its answer: {cause}")))?;
    }
    log::info!("Added {} bytes in {} ms", context.map_or(0, |context| context.len()), started.elapsed().as_millis());
    Ok(())
}

/// Records `cause` and exits. Whatever stopped the hook may stop the recording too, so that runs on a thread of
/// its own and is not waited for long.
fn give_up(cause: String) -> ! {
    static IS_GIVING_UP: AtomicBool = AtomicBool::new(false);
    if !IS_GIVING_UP.swap(true, Ordering::SeqCst)
        && let Some(trace) = TRACE.get()
    {
        let (sender, recorded) = mpsc::channel();
        let _ = thread::Builder::new().spawn(move || sender.send(trace.record_failure(&cause)).is_ok());
        let _ = recorded.recv_timeout(TIME_TO_RECORD);
    }
    std::process::exit(0)
}
