//! Writing on a second thread, so that making bytes and sealing them take a core each.

use std::{
    io::{self, BufWriter, Write},
    sync::mpsc::{self, SyncSender},
    thread,
};

use crate::error::Result;

const PIECE_BYTES: usize = 256 << 10;
const PIECES_AHEAD: usize = 16;

struct Pipe(SyncSender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.0.send(piece.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// All that `write` writes has reached `out` when this returns.
pub fn write_behind<T>(
    out: &mut (impl Write + Send),
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let (send, pieces) = mpsc::sync_channel::<Vec<u8>>(PIECES_AHEAD);
    thread::scope(|scope| {
        let drain = scope.spawn(move || pieces.into_iter().try_for_each(|piece| out.write_all(&piece)));
        let mut pipe = BufWriter::with_capacity(PIECE_BYTES, Pipe(send));
        let written = write(&mut pipe).and_then(|value| Ok(pipe.flush().map(|()| value)?));
        drop(pipe);
        // If `out` failed, that is why `write` did.
        drain.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        written
    })
}
