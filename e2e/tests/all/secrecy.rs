//! The server learns nothing of what a golem knows, and keeps no secret that it is shown.

use std::path::Path;

use shared_proto::{
    ids::HexBytes,
    keys::{Root, SecretKey, key_message},
};
use styx_server::backends::db::sql;

use crate::support::{Cli, Proxy, Server, Stack, Stores, contains, noise};

on_both_stacks![a_marker_word_is_nowhere_in_the_servers_database_blobs_logs_or_requests];

const MARKER: &str = "xylophrenic";

fn files_under(folder: &Path) -> Vec<u8> {
    let paths = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { std::fs::read(path).unwrap() })
        .collect()
}

fn database(stores: &Stores, stack: Stack) -> Vec<u8> {
    if stack == Stack::Embedded {
        // Another process reads the files: closing them here would drop this one's SQLite locks.
        let copy = stores.path("copy");
        assert!(
            std::process::Command::new("cp")
                .arg("-r")
                .arg(stores.path("data"))
                .arg(&copy)
                .status()
                .unwrap()
                .success()
        );
        return files_under(&copy);
    }
    let tables =
        stores.rows(sql("SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()"));
    let dump = |table: String| stores.rows(sql(format!("SELECT t::text AS row FROM {table} t").leak()));
    let rows = tables.iter().flat_map(|table| dump(table.get("name").unwrap()));
    rows.flat_map(|row| row.get::<String>("row").unwrap().into_bytes()).collect()
}

/// Whether the bytes stand there as they are, or as hex.
fn holds(place: &[u8], secret: &[u8]) -> bool {
    contains(place, secret) || contains(place, &HexBytes(secret.into()).to_string().as_bytes()[2..])
}

fn a_marker_word_is_nowhere_in_the_servers_database_blobs_logs_or_requests(stack: Stack) {
    let stores = Stores::new(stack, &[]);
    let server = Server::start(&stores, &[("RUST_LOG", "debug,styx_server=trace")]);
    let wire = Proxy::to(&server.url);
    let ada = Cli::new(&stores, &wire.url, "ada").init("ada");
    let metadata = format!(r#"{{"{MARKER}": "{MARKER}"}}"#);
    ada.text(&["remember", MARKER, "--domain", MARKER, "--tag", MARKER, "--metadata", &metadata]);
    std::fs::write(stores.path("ada/PLAYBOOK.md"), MARKER).unwrap();
    ada.text(&["backup"]);
    // zstd leaves this as it is, so the marker would show if the cipher did nothing.
    std::fs::write(stores.path(MARKER), [noise(20_000), MARKER.into(), noise(20_000)].concat()).unwrap();
    ada.text(&["vault", "put", MARKER]);
    ada.text(&["die", "--cause", MARKER, "--advice", MARKER]);
    let bo = Cli::new(&stores, &wire.url, "bo");
    bo.text(&["init", "--owner-key", "alice.key", "--inherit", "ada"]);
    assert!(bo.text(&["recall", MARKER]).contains(MARKER));
    bo.text(&["owner", "revoke", "ada"]);

    let (requests, log) = (wire.seen(), std::fs::read(stores.path("server.log")).unwrap());
    let blobs: Vec<u8> = stores.blob_keys().iter().flat_map(|key| stores.blob(key).unwrap()).collect();
    let database = database(&stores, stack);
    // Each of these would pass for clean if it were empty.
    assert!(
        [&requests, &blobs, &database].iter().all(|place| holds(place, b"STYX"))
            && contains(&log, b"/v1/styx/entries")
    );

    let key = |file: &str| std::fs::read_to_string(stores.path(file)).unwrap();
    let wallet: SecretKey = key("alice.key").parse().unwrap();
    let root = Root::of_key(&wallet, 1);
    let keys = [key("alice.key"), key("ada/golem.key"), root.signer().expose_hex().to_string()];
    let mut secrets: Vec<Vec<u8>> = keys.iter().map(|key| key.parse::<HexBytes>().unwrap().0).collect();
    secrets.extend([
        MARKER.into(),
        wallet.sign_text(&key_message(1)).0[..32].into(),
        root.recovery_code().as_bytes().into(),
    ]);
    for (name, place) in [("requests", &requests), ("log", &log), ("blobs", &blobs), ("database", &database)]
    {
        assert!(!secrets.iter().any(|secret| holds(place, secret)), "a secret is in the {name}");
    }

    let text = String::from_utf8_lossy(&requests);
    let tokens: Vec<_> = text.split("Bearer styx_").skip(1).map(|rest| &rest.as_bytes()[..64]).collect();
    assert!(
        !tokens.is_empty() && !tokens.iter().any(|token| contains(&log, token) || contains(&database, token))
    );
}
