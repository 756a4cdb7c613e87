//! Another server of a world, on a runtime of its own, so that all its work can be cut off at any moment.

use std::{net::TcpListener, time::Duration};

use styx_server::app::App;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use super::World;

pub struct Mortal {
    pub url: String,
    /// It outlives each crash, so the address stays.
    socket: TcpListener,
    life: Option<(Runtime, App)>,
}

impl Mortal {
    pub fn start(world: &World) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let mut server = Self { url: format!("http://{}", socket.local_addr().unwrap()), socket, life: None };
        server.crash_and_restart(world);
        server
    }

    /// Starts running the jobs that are due. What it gives waits for that to end, or to be cut off.
    pub fn run_jobs(&self) -> impl FnOnce() + Send + use<> {
        let (runtime, app) = self.life.as_ref().unwrap();
        let (app, (done, wait)) = (app.clone(), std::sync::mpsc::channel());
        runtime.spawn(async move { done.send(app.run_due_jobs().await) });
        move || wait.recv().unwrap_or(Ok(())).unwrap()
    }

    fn crash(&mut self) {
        if let Some((runtime, app)) = self.life.take() {
            runtime.spawn(async move { drop(app) });
            runtime.shutdown_timeout(Duration::from_secs(60));
        }
    }

    pub fn crash_and_restart(&mut self, world: &World) {
        self.crash();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let app = runtime.block_on(App::prepare(world.config(), world.seams())).unwrap();
        let (serving, socket) = (app.clone(), self.socket.try_clone().unwrap());
        runtime
            .spawn(async move { serving.serve(socket.try_into().unwrap(), CancellationToken::new()).await });
        self.life = Some((runtime, app));
    }
}

impl Drop for Mortal {
    fn drop(&mut self) {
        self.crash();
    }
}
