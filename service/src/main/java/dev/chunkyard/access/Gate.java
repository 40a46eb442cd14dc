package dev.chunkyard.access;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the {@code authorization} header of a gRPC or HTTP request into rights, and counts the refusals. */
public final class Gate {
    private static final String BEARER = "Bearer ";
    private static final long LOG_NANOS = 10_000_000_000L;
    private static final Logger LOG = LoggerFactory.getLogger(Gate.class);

    /** Refusals of one kind. A client that retries in a loop must not fill the log. */
    private record Refusals(Counter count, AtomicLong quietUntilNanos) {
        Refusals(MeterRegistry registry, String reason) {
            this(
                    Counter.builder("chunkyard.calls.refused")
                            .description("Calls without a valid token, or with one that lacks the scope")
                            .tag("reason", reason)
                            .register(registry),
                    new AtomicLong(System.nanoTime()));
        }

        void add(String call, String why) {
            count.increment();
            long now = System.nanoTime();
            long until = quietUntilNanos.get();
            if (now - until >= 0 && quietUntilNanos.compareAndSet(until, now + LOG_NANOS))
                LOG.warn("Refused {}: {}", call, why);
        }
    }

    private final boolean open;
    private final Refusals unauthenticated;
    private final Refusals denied;
    private volatile List<Token> tokens = List.of();

    /** An {@code open} gate gives everyone every right. Any other admits nobody until it is given tokens. */
    public Gate(boolean open, MeterRegistry registry) {
        this.open = open;
        unauthenticated = new Refusals(registry, "unauthenticated");
        denied = new Refusals(registry, "denied");
    }

    public boolean isOpen() {
        return open;
    }

    public List<Token> tokens() {
        return tokens;
    }

    public void replace(List<Token> tokens) {
        this.tokens = List.copyOf(tokens);
    }

    /** The rights of the header's bearer, or null if it holds no valid token. */
    public @Nullable Grants admit(@Nullable String authorization) {
        if (open) return Grants.ALL;
        if (authorization == null || !authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) return null;
        Bearer bearer = new Bearer(
                Token.hash(authorization.substring(BEARER.length()).strip()).asBytes());
        return bearer.isRevoked() ? null : bearer;
    }

    /** {@code call} says what was asked and from where. */
    public void countUnauthenticated(String call, String why) {
        unauthenticated.add(call, why);
    }

    public void countDenied(String call, String why) {
        denied.add(call, why);
    }

    /** Which entry a hash had in one state of the file. */
    private record Match(List<Token> among, @Nullable Token token) {}

    private final class Bearer implements Grants {
        private final byte[] hash;
        private volatile Match match;

        Bearer(byte[] hash) {
            this.hash = hash;
            match = search(tokens, hash);
        }

        @Override
        public boolean allows(Scope scope, String world) {
            return token() instanceof Token token && token.allows(scope, world);
        }

        @Override
        public boolean isRevoked() {
            return token() == null;
        }

        @Override
        public String toString() {
            return token() instanceof Token token ? token.toString() : "a revoked token";
        }

        @SuppressWarnings("ReferenceEquality") // Each reload makes a new list.
        private @Nullable Token token() {
            List<Token> now = tokens;
            if (match.among() != now) match = search(now, hash);
            return match.token();
        }

        /** Looks at every entry, so that the time taken tells nothing. */
        private static Match search(List<Token> among, byte[] hash) {
            Token found = null;
            for (Token token : among) if (token.hasHash(hash)) found = token;
            return new Match(among, found);
        }
    }
}
