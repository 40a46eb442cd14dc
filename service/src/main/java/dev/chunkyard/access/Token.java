package dev.chunkyard.access;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.chunkyard.world.Glob;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.text.Normalizer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * One entry of the tokens file. The secret itself is never kept.
 *
 * @param worlds the patterns on which it has each scope
 */
public record Token(String name, HashCode sha256, Map<Scope, List<Glob>> worlds) implements Grants {
    /** Starts each generated secret, so that a scanner can spot one that has leaked. */
    private static final String PREFIX = "cy1_";

    private static final int SECRET_BYTES = 24;

    public Token {
        name = Normalizer.normalize(name, Normalizer.Form.NFC);
        if (!name.matches("[^\\p{C}\\p{Zl}\\p{Zp}]{1,64}"))
            throw new IllegalArgumentException("a token's name is 1 to 64 printable characters");
        if (isGenerated(name)) throw new IllegalArgumentException("the name is logged, so it cannot be a secret");
        if (worlds.values().stream().allMatch(List::isEmpty))
            throw new IllegalArgumentException("a token needs read, write, history or admin on some worlds");
        worlds = Map.copyOf(worlds);
    }

    public static String newSecret() {
        byte[] random = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(random);
        return PREFIX + HexFormat.of().formatHex(random);
    }

    public static boolean isGenerated(String secret) {
        return secret.matches(PREFIX + "[0-9a-f]{" + 2 * SECRET_BYTES + "}");
    }

    public static HashCode hash(String secret) {
        return Hashing.sha256().hashString(secret, StandardCharsets.UTF_8);
    }

    @Override
    public boolean allows(Scope scope, String world) {
        for (var granted : worlds.entrySet()) {
            if (!granted.getKey().includes(scope)) continue;
            for (Glob pattern : granted.getValue()) if (pattern.matches(world)) return true;
        }
        return false;
    }

    /** Its name, the start of its hash, and its rights. */
    public String describe() {
        StringJoiner line =
                new StringJoiner(", ", this + " (sha256 " + sha256.toString().substring(0, 8) + "...): ", "");
        new TreeMap<>(worlds).forEach((scope, patterns) -> line.add(scope.key() + " " + patterns));
        return line.toString();
    }

    /** Compares in constant time. */
    boolean hasHash(byte[] hash) {
        return MessageDigest.isEqual(sha256.asBytes(), hash);
    }

    @Override
    public String toString() {
        return "token '" + name + "'";
    }
}
