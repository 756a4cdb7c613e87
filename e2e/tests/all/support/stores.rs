//! A database and a blob store for one test, and a way into them behind the server's back.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use shared_proto::ids::{Bytes32, ObjectId};
use styx_server::{
    backends::{
        blobs::{self, Blobs},
        db::{Db, Row, Sql, sql},
    },
    config::Config,
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(work)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stack {
    Embedded,
    PostgresS3,
}

pub struct Stores {
    folder: TempDir,
    /// The server's settings.
    pub env: Vec<(&'static str, String)>,
    pub db: Db,
    pub blobs: Arc<dyn Blobs>,
}

/// No setting of the server's, but one of a server in this process.
pub const WITHOUT_DEFENCES: &str = "without Lethe's defences";

fn config(folder: &Path, env: &[(&str, String)]) -> Config {
    let lookup = |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone());
    let mut config = Config::read("127.0.0.1:0".parse().ok(), Some(folder.join("data")), &lookup).unwrap();
    config.lethe.defences = lookup(WITHOUT_DEFENCES).is_none();
    config
}

impl Stores {
    pub fn new(stack: Stack, settings: &[(&'static str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut env: Vec<_> = settings.iter().map(|(name, value)| (*name, value.to_string())).collect();
        if !env.iter().any(|(name, _)| *name == "STYX_MODEL") {
            env.push(("STYX_MODEL", "none".into()));
        }
        if stack == Stack::PostgresS3 {
            let service =
                |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run scripts/test"));
            let name = format!("t{}", &Bytes32::random().to_string()[2..18]);
            env.extend([
                (
                    "DATABASE_URL",
                    format!("{}?options=-c%20search_path%3D{name}", service("STYX_TEST_POSTGRES_URL")),
                ),
                ("AWS_ENDPOINT_URL_S3", service("STYX_TEST_S3_URL")),
                ("AWS_ACCESS_KEY_ID", "styx-test".into()),
                ("AWS_SECRET_ACCESS_KEY", "styx-test".into()),
                ("STORAGE_BUCKET", name.clone()),
            ]);
            block_on(async {
                let admin = sqlx::PgPool::connect(&service("STYX_TEST_POSTGRES_URL")).await.unwrap();
                sqlx::query(sqlx::AssertSqlSafe(format!("CREATE SCHEMA {name}")))
                    .execute(&admin)
                    .await
                    .unwrap();
                admin.close().await;
            });
        }
        let config = config(folder.path(), &env);
        Self {
            db: block_on(Db::migrated(&config.database)).unwrap(),
            blobs: blobs::open(&config.blobs),
            env,
            folder,
        }
    }

    pub fn config(&self) -> Config {
        config(self.folder.path(), &self.env)
    }

    /// A path in the test's own folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn rows(&self, query: Sql) -> Vec<Row> {
        block_on(query.all(&self.db)).unwrap()
    }

    /// `table` may go on with a `WHERE`.
    pub fn count(&self, table: &str) -> u64 {
        self.rows(sql(format!("SELECT COUNT(*) AS n FROM {table}").leak()))[0].get("n").unwrap()
    }

    pub fn change(&self, statement: Sql) {
        assert!(block_on(self.db.write(statement)).unwrap() > 0);
    }

    /// As if their time had come, or the lease of a dead server had run out.
    pub fn make_jobs_due(&self, kind: &str) {
        // It locks many rows, and so can lose a deadlock to a server that is at work.
        let update =
            || block_on(self.db.write(sql("UPDATE jobs SET run_at = 0 WHERE kind LIKE $1").bind(kind)));
        update().or_else(|_| update()).or_else(|_| update()).unwrap();
    }

    /// The database's schema, if it is PostgreSQL.
    fn schema(&self) -> Option<&str> {
        self.env.iter().find(|(name, _)| *name == "STORAGE_BUCKET").map(|(_, name)| &**name)
    }

    fn shell(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-ec", script])
            .env("schema", self.schema().unwrap_or_default())
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Copies the database, as an operator would. No server may be writing. From here on [`Self::db`] is closed.
    pub fn dump(&self) {
        block_on(self.db.close());
        self.shell(match self.schema() {
            Some(_) => r#"pg_dump --schema "$schema" --file dump "$STYX_TEST_POSTGRES_URL""#,
            None => "mkdir dump; cp data/styx.db* dump",
        });
    }

    /// Puts the copy back. No server may be running.
    pub fn restore(&self) {
        self.shell(match self.schema() {
            Some(_) => r#"psql -v ON_ERROR_STOP=1 -c "DROP SCHEMA $schema CASCADE" -f dump "$STYX_TEST_POSTGRES_URL""#,
            None => "rm data/styx.db*; cp dump/* data",
        });
    }

    pub fn blob_keys(&self) -> Vec<String> {
        let prefixes = ["7d/", "30d/", "90d/", "365d/", "kept/"];
        prefixes.iter().flat_map(|prefix| block_on(self.blobs.keys(prefix)).unwrap()).collect()
    }

    pub fn blob(&self, key: &str) -> Option<Vec<u8>> {
        block_on(async {
            Some(self.blobs.get(key).await.unwrap()?.map_ok(Vec::from).try_concat().await.unwrap())
        })
    }

    pub fn put_blob(&self, key: &str, bytes: &[u8]) {
        let chunks: Vec<_> =
            bytes.chunks(100_000).map(|chunk| Ok(bytes::Bytes::copy_from_slice(chunk))).collect();
        block_on(self.blobs.put(key, stream::iter(chunks).boxed())).unwrap();
    }

    fn entry_row(&self, id: ObjectId) -> Row {
        self.rows(sql("SELECT blob_key, bytes FROM vault_entries WHERE id = $1").bind(id)).remove(0)
    }

    pub fn blob_key(&self, id: ObjectId) -> Option<String> {
        self.entry_row(id).maybe("blob_key").unwrap()
    }

    pub fn sealed(&self, id: ObjectId) -> Vec<u8> {
        self.blob_key(id)
            .map_or_else(|| self.entry_row(id).get("bytes").unwrap(), |key| self.blob(&key).unwrap())
    }

    /// Changes an entry's bytes, as a failing disk would.
    pub fn overwrite(&self, id: ObjectId, bytes: &[u8]) {
        match self.blob_key(id) {
            Some(key) => {
                block_on(self.blobs.delete(&key)).unwrap();
                self.put_blob(&key, bytes);
            }
            None => self.change(
                sql("UPDATE vault_entries SET bytes = $2 WHERE id = $1").bind(id).bind(bytes.to_vec()),
            ),
        }
    }

    /// Changes an entry's bytes and its hash with them, as a dishonest server would.
    pub fn forge(&self, id: ObjectId, bytes: &[u8]) {
        self.overwrite(id, bytes);
        let update = sql("UPDATE vault_entries SET sha256 = $2, size = $3 WHERE id = $1");
        self.change(update.bind(id).bind(Bytes32::sha256(bytes)).bind(bytes.len() as u64));
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        block_on(self.db.close());
    }
}
