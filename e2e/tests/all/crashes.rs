//! The server dies in the middle of a write.

use golem::{BackupOptions, Golem};
use shared_proto::{money::Usdc, time::days};

use crate::support::{Api, Server, Stack, World, noise, usdc};

on_both_stacks![at_every_step_of_a_write_paid_by_x402, at_every_step_of_a_write_paid_from_credit];

fn at_every_step_of_a_write_paid_by_x402(stack: Stack) {
    assert_eq!([100, 40_000].map(|size| kill_at_each_step(stack, size, usdc("0"))), [8, 12]);
}

fn at_every_step_of_a_write_paid_from_credit(stack: Stack) {
    assert_eq!([100, 40_000].map(|size| kill_at_each_step(stack, size, usdc("1"))), [2, 6]);
}

/// Kills a server at step 1, 2, 3… of a write, until a write has fewer steps. Gives the number of deaths.
/// Each time the golem retries against another server, and the write must then have happened once.
fn kill_at_each_step(stack: Stack, size: usize, credit: Usdc) -> u64 {
    let world = World::start(stack);
    let ada = world.golem("ada");
    if credit > Usdc::ZERO {
        ada.top_up(credit, None).unwrap();
    }
    let mut acknowledged = Vec::new();
    for step in 1.. {
        let content = noise(size);
        std::fs::write(world.path("file"), &content).unwrap();
        let mut doomed = Server::start(&world, &[("E2E_DIE_AT_STEP", &step.to_string())]);
        let mut settings = world.settings("ada");
        settings.url = Some(doomed.url.clone());
        let mut delivery =
            Golem::open(settings).unwrap().store(&world.path("file"), BackupOptions::default()).unwrap();

        let survived = delivery.obstacle.is_none();
        if !survived {
            assert_eq!(doomed.process.wait().unwrap().code(), Some(137));
            world.assert_audit_is_clean();
            delivery = ada.flush(None).unwrap();
        }
        // One that survived is killed right after it acknowledged.
        drop(doomed);
        assert!(delivery.obstacle.is_none(), "step {step}: {:?}", delivery.obstacle);
        acknowledged.push((delivery.uploaded.remove(0), content));

        let wallet = Api::sign_in(&world.url, world.key("ada/golem.key"), world.key("alice.key"));
        let charged = wallet.paid().saturating_sub(wallet.credit());
        assert_eq!(charged.micros(), step * acknowledged[0].0.cost.micros(), "step {step}");
        assert_eq!(
            (world.count("vault_entries"), ada.budget().unwrap().1.total),
            (step, charged),
            "step {step}"
        );
        world.assert_audit_is_clean();
        if survived {
            break;
        }
    }

    // What the dead servers left half done is gone after a while, and what they acknowledged is not.
    world.pass(days(8));
    for (uploaded, content) in &acknowledged {
        let copy = world.path(&uploaded.value.id.to_string());
        ada.download(uploaded.value.id, &copy).unwrap();
        assert!(std::fs::read(copy).unwrap() == *content);
    }
    assert_eq!(world.blob_keys().len() as u64, world.count("vault_entries WHERE blob_key IS NOT NULL"));
    assert_eq!(world.count("payments WHERE state <> 'settled'") + world.count("loose_blobs"), 0);
    world.assert_audit_is_clean();
    acknowledged.len() as u64 - 1
}
