package dev.chunkyard.format;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A fast 64-bit hash for noticing change. A change of any one word always changes it. It resists no attacker. */
public final class Hashes {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Hashes() {}

    public static long mix(long hash, long word) {
        long mixed = (hash ^ word) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
        return mixed ^ (mixed >>> 29);
    }

    /** Four lanes, so that the multiplications overlap. */
    public static long of(long[] words) {
        long a = 1, b = 2, c = 3, d = 4;
        int i = 0;
        for (; i + 4 <= words.length; i += 4) {
            a = mix(a, words[i]);
            b = mix(b, words[i + 1]);
            c = mix(c, words[i + 2]);
            d = mix(d, words[i + 3]);
        }
        for (; i < words.length; i++) a = mix(a, words[i]);
        return mix(mix(mix(mix(words.length, a), b), c), d);
    }

    public static long of(byte[] bytes, int from, int to) {
        long hash = (long) to - from;
        int i = from;
        for (; i + 8 <= to; i += 8) hash = mix(hash, (long) WORDS.get(bytes, i));
        long tail = 0;
        for (; i < to; i++) tail = (tail << 8) | (bytes[i] & 0xFF);
        return mix(hash, tail);
    }
}
