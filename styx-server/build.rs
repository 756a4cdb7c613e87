//! Puts the portal in the program: the bundle that a release left here, else one built from `../portal`.

use std::{
    fmt::Write as _,
    fs,
    io::{self, Write as _},
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, write::GzEncoder};

const PREBUILT: &str = "portal-dist";
const SOURCE: &str = "../portal";
const LOCK: &str = "package-lock.json";
/// All that Vite reads.
const INPUTS: [&str; 10] = [
    ".npmrc",
    "client/package.json",
    "client/src",
    "client/tsconfig.json",
    "index.html",
    "package.json",
    LOCK,
    "src",
    "tsconfig.json",
    "vite.config.js",
];

fn main() -> io::Result<()> {
    // `sqlx::migrate!` does not notice a new file by itself.
    println!("cargo:rerun-if-changed=migrations");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let bundle = if Path::new(PREBUILT).exists() {
        println!("cargo:rerun-if-changed={PREBUILT}");
        fs::canonicalize(PREBUILT)
    } else {
        build(&out.join("portal"))
    };
    let code = match bundle {
        Ok(bundle) => embed(&bundle, &out)?,
        Err(error) => {
            println!("cargo:rerun-if-env-changed=PATH");
            println!(
                "cargo:warning=The server will have no portal, which needs Node 20.19 and npm to build."
            );
            error.to_string().lines().for_each(|line| println!("cargo:warning={line}"));
            "None".into()
        }
    };
    fs::write(out.join("portal.rs"), code)
}

/// Builds in a copy, since a build script may write only in its own folder.
fn build(copy: &Path) -> io::Result<PathBuf> {
    if !Path::new(SOURCE).join(LOCK).exists() {
        return Err(io::Error::other(format!("There is neither {PREBUILT} nor {SOURCE}.")));
    }
    fs::create_dir_all(copy.join("client"))?;
    for input in INPUTS {
        // A folder's copy may hold files that are gone from it.
        let _ = fs::remove_dir_all(copy.join(input));
        println!("cargo:rerun-if-changed={SOURCE}/{input}");
        copy_all(&Path::new(SOURCE).join(input), &copy.join(input))?;
    }
    let (lock, installed) = (fs::read(copy.join(LOCK))?, copy.join("node_modules/.installed"));
    if !fs::read(&installed).is_ok_and(|installed| installed == lock) {
        npm(copy, &["ci", "--omit=dev", "--prefer-offline"])?;
        fs::write(installed, lock)?;
    }
    npm(copy, &["run", "build"])?;
    Ok(copy.join("dist"))
}

fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_all(&from.join(&name), &to.join(&name))
    })
}

fn npm(folder: &Path, args: &[&str]) -> io::Result<()> {
    let failed =
        |why: &dyn std::fmt::Display| io::Error::other(format!("`npm {}` failed: {why}", args.join(" ")));
    let run = Command::new("npm").args(args).env("NODE_ENV", "production").current_dir(folder).output();
    let output = run.map_err(|error| failed(&error))?;
    output.status.success().then_some(()).ok_or_else(|| failed(&String::from_utf8_lossy(&output.stderr)))
}

/// The Rust for the bundle's page and assets.
fn embed(bundle: &Path, out: &Path) -> io::Result<String> {
    let gzipped = out.join("gzip");
    let _ = fs::remove_dir_all(&gzipped);
    fs::create_dir(&gzipped)?;
    let mut files = fs::read_dir(bundle.join("assets"))?.collect::<io::Result<Vec<_>>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    let mut assets = String::new();
    for file in files {
        let (name, plain, packed) = (file.file_name(), file.path(), gzipped.join(file.file_name()));
        let mut encoder = GzEncoder::new(fs::File::create(&packed)?, Compression::default());
        encoder.write_all(&fs::read(&plain)?)?;
        encoder.finish()?;
        write!(assets, "({name:?}, include_bytes!({plain:?}), include_bytes!({packed:?})),")
            .expect("it is a string");
    }
    Ok(format!("Some((include_str!({:?}), &[{assets}]))", bundle.join("index.html")))
}
