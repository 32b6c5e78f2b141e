//! The suites whose programs come from npm. Each set of pinned packages gets its own folder in the user's cache,
//! which appears only once it is whole.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::benchmark::{Benchmark, Effort, Form};
use crate::digest::Digest;

const OCTANE_PACKAGES: &[&str] = &["benchmark-octane@1.0.1"];
const LIBRARY_PACKAGES: &[&str] = &["acorn@8.19.2", "lodash@4.18.1", "marked@18.4.5", "pako@3.0.3", "typescript@5.9.3"];
const WASM_APP_PACKAGES: &[&str] = &["brotli-wasm@3.0.1", "sql.js@1.17.0", "tiktoken@1.0.22", "wasmoon@1.16.0"];

/// Name, files, and the iterations that a process needs. navier-stokes checks its result in the fifteenth.
const OCTANE: &[(&str, &[&str], usize)] = &[
    ("box2d", &["box2d"], 8),
    ("code-load", &["code-load"], 8),
    ("crypto", &["crypto"], 8),
    ("deltablue", &["deltablue"], 8),
    ("earley-boyer", &["earley-boyer"], 8),
    ("gbemu", &["gbemu-part1", "gbemu-part2"], 4),
    ("mandreel", &["mandreel"], 4),
    ("navier-stokes", &["navier-stokes"], 15),
    ("pdfjs", &["pdfjs"], 4),
    ("raytrace", &["raytrace"], 8),
    ("regexp", &["regexp"], 4),
    ("richards", &["richards"], 8),
    ("splay", &["splay"], 8),
    ("typescript", &["typescript", "typescript-input", "typescript-compiler"], 3),
    ("zlib", &["zlib", "zlib-data"], 3),
];

macro_rules! library {
    ($name:literal, $bundle:literal, $iterations:literal) => {
        ($name, concat!($name, "/", $bundle), include_str!(concat!("../../libraries/", $name, ".js")), $iterations)
    };
}

const LIBRARIES: &[(&str, &str, &str, usize)] = &[
    library!("acorn", "dist/acorn.js", 8),
    library!("lodash", "lodash.js", 8),
    library!("marked", "lib/marked.umd.js", 8),
    library!("pako", "dist/browser/pako.umd.min.js", 8),
    library!("typescript", "lib/typescript.js", 4),
];

/// A CommonJS driver, which loads its package from the working folder as a user's program would.
macro_rules! wasm_app {
    ($name:literal) => {
        (
            $name,
            concat!(
                include_str!("../../libraries/inputs.js"),
                include_str!(concat!("../../wasm-apps/", $name, ".cjs"))
            ),
        )
    };
}

const WASM_APPS: &[(&str, &str)] =
    &[wasm_app!("brotli-wasm"), wasm_app!("sql.js"), wasm_app!("tiktoken"), wasm_app!("wasmoon")];

pub fn octane(scratch: &Path) -> Result<Vec<Benchmark>> {
    let folder = cache(OCTANE_PACKAGES)?.join("node_modules/benchmark-octane/lib/octane");
    let adapter = super::unpack(scratch, "octane.js", include_bytes!("../../drivers/octane.js"))?;
    let benchmark = |&(name, parts, iterations): &(&str, &[&str], usize)| {
        let files = ["base"].iter().chain(parts).map(|part| folder.join(format!("{part}.js")));
        let benchmark =
            Benchmark::new("octane", name, Form::Scripts, files.chain([adapter.clone()]).collect(), &folder);
        Benchmark { checks_itself: true, effort: large_program(iterations), ..benchmark }
    };
    Ok(OCTANE.iter().map(benchmark).collect())
}

pub fn libraries(scratch: &Path) -> Result<Vec<Benchmark>> {
    let folder = cache(LIBRARY_PACKAGES)?;
    let inputs = super::unpack(scratch, "libraries/inputs.js", include_bytes!("../../libraries/inputs.js"))?;
    let benchmark = |&(name, bundle, driver, iterations): &(&str, &str, &str, usize)| {
        let driver = super::unpack(scratch, &format!("libraries/{name}.js"), driver.as_bytes())?;
        let files = vec![folder.join("node_modules").join(bundle), inputs.clone(), driver];
        let benchmark = Benchmark::new("libraries", name, Form::Scripts, files, &folder);
        Ok(Benchmark { effort: large_program(iterations), ..benchmark })
    };
    LIBRARIES.iter().map(benchmark).collect()
}

pub fn wasm_apps(scratch: &Path) -> Result<Vec<Benchmark>> {
    let folder = cache(WASM_APP_PACKAGES)?;
    let benchmark = |&(name, driver): &(&str, &str)| {
        let driver = super::unpack(scratch, &format!("wasm-apps/{name}.cjs"), driver.as_bytes())?;
        Ok(Benchmark {
            effort: large_program(4),
            ..Benchmark::new("wasm-apps", name, Form::CommonJs, vec![driver], &folder)
        })
    };
    WASM_APPS.iter().map(benchmark).collect()
}

fn large_program(iterations: usize) -> Effort {
    Effort { least_time: Duration::from_secs(1), least_iterations: iterations, counted_iterations: iterations }
}

fn cache(packages: &[&str]) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME")?;
    let cache = cache.canonicalize().unwrap_or(cache);
    Ok(cache.join("tierup").join(format!("npm-{}", Digest::EMPTY.add(packages.join(" ").as_bytes()).hex())))
}

/// Installs the packages that these benchmarks come from, if they are not in the cache yet.
pub fn install_for(benchmarks: &[Benchmark]) -> Result<()> {
    for (suite, packages) in
        [("octane", OCTANE_PACKAGES), ("libraries", LIBRARY_PACKAGES), ("wasm-apps", WASM_APP_PACKAGES)]
    {
        let is_missing = |benchmark: &Benchmark| !benchmark.files[0].exists() || !benchmark.folder.exists();
        if benchmarks.iter().any(|benchmark| benchmark.id.suite == suite && is_missing(benchmark)) {
            install(suite, packages)?;
        }
    }
    Ok(())
}

fn install(suite: &str, packages: &[&str]) -> Result<()> {
    let (folder, list) = (cache(packages)?, packages.join(" "));
    let Ok(npm) = which::which("npm") else {
        bail!(
            "the {suite} suite needs npm, which is not on PATH. Install Node.js, which includes it, or unpack {list} \
             into {}/node_modules",
            folder.display()
        );
    };
    eprintln!("Installing {list} into {}", folder.display());
    let parent = folder.parent().unwrap_or(&folder);
    let staging = std::fs::create_dir_all(parent)
        .and_then(|()| tempfile::tempdir_in(parent))
        .with_context(|| format!("cannot write into {}", parent.display()))?;
    let output = Command::new(npm)
        .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact", "--prefix"])
        .arg(staging.path())
        .args(packages)
        .stdin(Stdio::null())
        .output()
        .context("cannot start npm")?;
    if !output.status.success() {
        bail!("`npm install {list}` failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    }
    // Another run may have finished the same job meanwhile; only a damaged copy is replaced.
    if folder.exists() && !folder.join("node_modules").exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    match std::fs::rename(staging.path(), &folder) {
        Err(error) if !folder.exists() => Err(error).with_context(|| format!("cannot make {}", folder.display())),
        _ => Ok(()),
    }
}
