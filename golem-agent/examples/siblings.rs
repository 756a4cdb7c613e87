//! One golem learns, its sibling hears of it, and its heir inherits it. Start `styx-server serve`, and then:
//! `cargo run --example siblings`

use golem::{BackupOptions, Farewell, Golem, Init, Knowledge, Query, Settings, proto::grimoire::Kind};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    // Golems that share an owner's folder have one owner, whom the first of them makes.
    let make = |name: &str, inherit: Option<&str>| -> Result<Golem, Box<dyn std::error::Error>> {
        let mut settings = Settings::from_env()?;
        (settings.home, settings.owner_dir) = (folder.path().join(name), folder.path().join("owner"));
        let mut init = Init::default();
        (init.name, init.inherit) = (Some(name.parse()?), inherit.map(str::parse).transpose()?);
        Ok(Golem::init(settings, init)?.0)
    };
    let (ada, bo) = (make("ada", None)?, make("bo", None)?);

    let mut warning = Knowledge::new("The Zephyr pool's oracle freezes on Sundays");
    (warning.kind, warning.confidence) = (Kind::Warning, 0.9);
    ada.remember(warning)?;

    for golem in [&ada, &bo] {
        // What could not be uploaded is no error, since it waits in a queue.
        if let Some(obstacle) = golem.sync(None)?.delivery.obstacle {
            return Err(obstacle.into());
        }
    }

    ada.die(Farewell::new("Its work was done"), BackupOptions::default())?;
    let cy = make("cy", Some("ada"))?;

    let mut query = Query::new("Can I trust Zephyr?", 1);
    query.filter.kinds.push(Kind::Warning);
    for golem in [&bo, &cy] {
        for hit in golem.search(&query)?.hits {
            println!(
                "{} has it from {}: {}",
                golem.name(),
                hit.entry.provenance,
                hit.entry.knowledge.content
            );
        }
    }
    Ok(())
}
