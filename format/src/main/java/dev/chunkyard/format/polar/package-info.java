/**
 * Polar, the format in which many Minestom networks keep a whole map as one file. A program that reads or writes it
 * must bring {@code com.github.luben:zstd-jni}, which is an optional dependency of this module.
 *
 * <p>Numbers are big-endian. A {@code var} has seven bits a byte, lowest first. A text or array follows its length as a
 * {@code var}. Digits on the right give the versions that have a part.
 *
 * <pre>
 * file     "Polr", i16 version,
 *          var DataVersion,                                              6..
 *          u8 compression (0 none, 1 Zstandard), var length of the plain world, world
 * world    i8 lowest section, i8 highest section,
 *          user data,                                                    5..
 *          var count, chunks
 * chunk    var x, var z, every section, var count, block entities, i32 mask, an array of i64 for each heightmap in it,
 *          user data                                                     3..
 * section  bool empty; unless it is: blocks, biomes, light
 * cells    var count, names; for two or more an array of i64, packed as in Anvil but from one bit an index up
 * light    bool, then 2,048 bytes each of block and sky light            1
 *          for block and for sky light: bool, then 2,048 bytes           2..6
 *          for each: u8 (0 none, 1 dark, 2 bright, 3 then 2,048 bytes)   7
 * entity   i32 position, bool, then its handler's key,
 *          bool whether NBT follows,                                     3..
 *          NBT, whose root has a name up to version 3
 * </pre>
 */
@NullMarked
package dev.chunkyard.format.polar;

import org.jspecify.annotations.NullMarked;
