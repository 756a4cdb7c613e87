"""Runs work and faults side by side, until enough faults have struck."""

import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from random import Random

from .journal import Stuck, within
from .operations import WEIGHTS, Worker
from .strikes import AMBUSH, Fault, faults_of
from .world import World

# How many faults can be under way at once.
LANES = 3


class Storm:
    def __init__(self, world: World, seed: int, faults: int) -> None:
        self._world = world
        self._journal = world.journal
        self._workers = [Worker(world, golem, Random(f"{seed} {golem.name}")) for golem in world.golems]
        self._random = Random(f"{seed} faults")
        self._deck: list[Fault] = []
        self._busy: set[str] = set()
        self._left = faults
        self._lock = threading.Lock()
        self._over = threading.Event()

    def rehearse(self) -> None:
        """Does each operation once with no fault, so that one that never works cannot pass for unlucky."""
        worker, stranger = self._workers[0], self._workers[-1]
        for who, operation in [(stranger, Worker.sell), *((worker, operation) for operation in WEIGHTS)]:
            # On a busy machine, a settlement can time out unaided.
            if not any(who.do(operation) for _ in range(5)):
                raise Stuck(f"{operation.__name__} fails with no fault to blame")

    def rage(self) -> None:
        if not self._left:
            return
        with ThreadPoolExecutor(len(self._workers) + LANES) as pool:
            try:
                lanes = [pool.submit(self._strike) for _ in range(LANES)]
                workers = [pool.submit(self._work, worker) for worker in self._workers]
                while not all(lane.done() for lane in lanes) and not self._journal.findings:
                    for task in wait(lanes + workers, 0.1, FIRST_EXCEPTION).done:
                        task.result()
            finally:
                self._over.set()
        for task in lanes + workers:
            task.result()

    def _work(self, worker: Worker) -> None:
        while not self._over.is_set():
            if worker.do_any() is False:
                time.sleep(0.05)

    def _strike(self) -> None:
        while self._left and not self._over.is_set():
            if drawn := self._draw():
                fault, random = drawn
                step = self._journal.step(f"FAULT {fault.name}")
                struck = fault.strike(random)
                self._journal.note(step, "mended" if struck else "found nothing to strike")
                with self._lock:
                    self._busy.remove(fault.target)
                    if not struck:
                        self._left += 1
                        self._deck.append(fault)
                if struck:
                    self._journal.count(self._journal.struck, fault.name)
            self._let_work_through()

    def _draw(self) -> tuple[Fault, Random] | None:
        """From a shuffled deck, so that every kind has its turn before any has a second."""
        with self._lock:
            if not self._deck:
                self._deck = faults_of(self._world)
                self._random.shuffle(self._deck)
            fault = next((fault for fault in self._deck if fault.target not in self._busy), None)
            if not fault or not self._left:
                return None
            self._deck.remove(fault)
            self._busy.add(fault.target)
            self._left -= 1
            return fault, Random(self._random.random())

    def _let_work_through(self) -> None:
        """Keeps faults from coming so fast that nothing is acknowledged, and so nothing is checked."""
        enough = self._acknowledged() + 3
        within(AMBUSH, lambda: self._over.is_set() or self._acknowledged() >= enough)

    def _acknowledged(self) -> int:
        return sum(list(self._journal.acknowledged.values()))
