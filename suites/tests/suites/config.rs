use tierup_suites::config::{self, Engine, Percent, Project, Tier};

fn parse(text: &str) -> anyhow::Result<Project> {
    Project::parse(text, "/project".into())
}

#[test]
fn a_project_file_gives_configurations_and_the_gate() {
    let project = parse(
        r#"
        config.quoted.set = { "optimizer.inlining" = false }
        config.dotted.set = { optimizer.inlining = false }
        config.main.binary = "../main/tierup"
        config.shipped = { engine = "quickjs" }
        gate = { threshold = "2.5%", max-deopts = { parse = 0 } }
        "#,
    )
    .unwrap();
    let names = ["quoted", "dotted", "main", "shipped", "node-baseline"].map(str::to_owned);
    let [quoted, dotted, main, shipped, node] = &config::choose(&names, &[], &[], &project).unwrap()[..] else {
        panic!()
    };
    assert_eq!((&*quoted.set["optimizer.inlining"], &quoted.set), ("false", &dotted.set));
    assert_eq!(main.binary, Some("/project/../main/tierup".into()));
    assert_eq!((shipped.tier, node.engine, node.tier), (Tier::Interpreter, Engine::Node, Tier::Baseline));
    assert_eq!((project.gate.threshold, project.gate.max_deopts["parse"]), (Percent(2.5), 0));
}

#[test]
fn a_mistake_gets_the_nearest_right_word() {
    for (text, advice) in [
        ("[config.a]\nteir = 'baseline'", "Did you mean `tier`?"),
        ("[config.a]\ntier = 'baselin'", "Did you mean `baseline`?"),
        ("[config.a]\nengine = 'wasmtim'", "Did you mean `wasmtime`?"),
        ("[gate]\nmax_deopts = {}", "Did you mean `max-deopts`?"),
        ("[configs.a]", "Did you mean `config`?"),
        ("[gate]\nthreshold = '-1%'", "not negative"),
        ("[config.a]\nengine = 'quickjs'\ntier = 'baseline'", "it has: interpreter"),
    ] {
        let error = format!("{:#}", parse(text).unwrap_err());
        assert!(error.contains(advice), "{error}");
    }
    let error = config::choose(&["optimising".into()], &[], &[], &Project::default()).unwrap_err();
    assert!(error.to_string().contains("did you mean `optimizing`"));
}

#[test]
fn sweeps_and_ablations_vary_the_optimizing_tier() {
    let configs =
        config::choose(&[], &["k=1,2".parse().unwrap()], &["optimizer.inlining"], &Project::default()).unwrap();
    let names: Vec<&str> = configs.iter().map(|config| &*config.name).collect();
    assert_eq!(names, ["optimizing", "k=1", "k=2", "no-inlining"]);
    assert_eq!((&*configs[2].set["k"], &*configs[3].set["optimizer.inlining"]), ("2", "false"));
}
