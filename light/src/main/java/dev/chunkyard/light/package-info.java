/**
 * The game's light rule, which docs/light.md states, and the areas in which pending light work is held.
 *
 * <p><b>64 cells at a time.</b> Any set of a strip's cells is one {@code long}, and levels are four such bit planes. The
 * game's only opacities are 0, 1 and 15, so every step either costs one level or is blocked. The engine therefore sweeps
 * once for each level, from 15 down: it shifts the cells just lit to their six neighbours, and masks off those that are
 * opaque or already as bright.
 *
 * <p><b>Work that is skipped.</b> Clear sections at the top are open sky, and are not unpacked; below them sky light falls
 * in columns. Emitters are found from the palette, and then by testing whole packed words. An edit that changes no
 * emission, opacity or shape costs nothing, and a torch costs no sky work.
 *
 * <p><b>Mending.</b> After an edit, a darkening pass puts out the changed cells that may have become darker, and every
 * cell that may have had its light from them. A brightening pass refills the gap from its edge and from its emitters. A
 * new chunk needs only brightening.
 *
 * <p><b>Recomputing</b> starts from blocks alone, and reads one more ring of chunks. It is chosen when the stored light is
 * not trusted, when neighbours differ in height, or when more than about two sections were edited for each chunk that it
 * would read. Light also crosses the air above and below a short chunk, where it is not stored, so mending checks the
 * height of all eight neighbours when a chunk is new or sky light changes underneath it. Chunks further off need no
 * check: their light rises into the stored section at once, beyond the reach of the edit.
 *
 * <p><b>Memory.</b> An engine keeps up to 8 MiB between runs and works in up to 18 MiB. A run that would need more is split
 * in halves.
 *
 * <p><b>Edits during a run</b> are the next run's business: a run sees each neighbour that has pending work as it was
 * before that work. So stored light is always the solution for one definite state of the world.
 */
@NullMarked
package dev.chunkyard.light;

import org.jspecify.annotations.NullMarked;
