"""The skip-gram step for a CPU, compiled by numba.

It computes what `softdebias.skipgram.step.SkipGram.step` does. That module defines a pair's *pull*
(its weighted error) and a row's *load*, which lowers the row's learning rate when it is too high.

Data layout
    table   The word vectors `inputs` [words + extra rows, dim], or the context vectors `outputs`
            [words, dim], in float32. A `Side` is one table with its bookkeeping.
    block   16 consecutive centre words (rows of `inputs`), and their *outputs* (rows of `outputs`):
            16 + 2 * window contexts, then 16 shared negatives. Its scores are one matrix product.
            A pair that lies outside the window, or across two documents, has a weight of 0.
    step    A run of blocks whose gradients all come from the tables at its start. It has 4 to 256
            blocks, which the vocabulary's size decides, and never the number of threads.
    slot    One position among a block's centres or outputs. `Side.rows` [block, slot] has its row.
    place   The number, from 1, of a *repeated* row: one that fills several slots of a side in one
            step. `Side.places` [block, slot] has it, or 0 if the row occurs only once.
    sums    `Side.sums` [threads * places, dim] and `Side.loads` [threads, places] collect each
            thread's updates and loads of the repeated rows, until the step ends.
    desk    One thread's buffers for its current block, such as `Desk.pull` [output slot, centre].
    part    A thread's number, from 0 to `parts` - 1.

Phases, and who writes what
    One call runs many steps. All threads run `step._descend`, and wait for each other at a barrier
    before phase 1 and before phase 2 of each step.

    0. Plan, once for the call (`find_repeats`). The steps are dealt out to the threads. Each writes
       the places of its own steps, and the total pair weight that each repeated row can have.
    1. Descend (`descend_block`). A thread takes the step's next block from an atomic counter, until
       none is left. On its own desk it copies the centres, and finds the scores, the pair weights,
       the pulls and each slot's load. A centre's update is then the sum of pull * output over its
       pairs, and an output's is the sum of pull * centre. Where it goes depends on the row:
       - A row that occurs once is updated in its table at once, at its damped rate, while it is
         still in the cache. That is safe, since no other block of the step reads it.
       - A repeated row is only read. Its update and load go to this thread's own sums.
    2. Apply (`add_sums`). The places are divided among the threads. For each of its places, a
       thread adds up all threads' sums and loads, and finds the damped rate from the total load. It
       updates the row in its table, and clears those sums and loads for the next step.

    So no two threads write to one row in a phase, and the tables need no lock.

Why the result does not depend on the number of threads
    A block reads only values from the step's start, so its updates are the same on any thread. What
    varies is how a repeated row's updates are grouped and ordered, which would change a sum of
    floats. So each slot's update to such a row is first rounded to a whole number of a small unit,
    which depends only on the plan. float32 adds whole numbers exactly, in any order, as long as a
    pair's error times an entry of its other vector averages below 4. Larger sums are still right,
    but depend on the order. Loads are summed as integers for the same reason.

Files
    step.py     The entry point `FusedSkipGram`, and each thread's loop over the phases
    block.py    The desk, and the arithmetic of one block in phase 1
    updates.py  `Side`, phases 0 and 2, and the choice of where a slot's update goes
    barrier.py  The barrier and the atomic counter
    tiles.py    Matrix products in *tiles* of four rows, which stay in registers
    simd.py     The SIMD operations that the rest is written in
    centres.py  A separate kernel on one thread, which trains word vectors against fixed outputs
"""
