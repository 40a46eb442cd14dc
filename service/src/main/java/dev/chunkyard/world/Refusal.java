package dev.chunkyard.world;

/** A request that cannot be met. The message names the cause and what to do. */
public final class Refusal extends RuntimeException {
    /** What a caller can make of it. */
    public enum Kind {
        /** The request is malformed. */
        INVALID,
        /** The request is past a limit, and may fit in smaller parts. */
        TOO_LARGE,
        /** The world is not there, or no longer the one that was meant. */
        NO_WORLD,
        /** Something else that was named is not there. */
        NOT_FOUND,
        EXISTS,
        /** A claim is in the way. */
        CLAIMED,
        /** An operator must act first. */
        PRECONDITION,
        /** The same request may succeed later. */
        OVERLOADED,
        /** Another group or node has the world now, and nothing was done. */
        ELSEWHERE,
        /** A retry came after its answer was forgotten. */
        OUTCOME_UNKNOWN
    }

    private final Kind kind;

    public Refusal(Kind kind, String message) {
        super(message, null, false, false);
        this.kind = kind;
    }

    public static Refusal invalid(String message) {
        return new Refusal(Kind.INVALID, message);
    }

    public static Refusal tooLarge(String message) {
        return new Refusal(Kind.TOO_LARGE, message);
    }

    public static Refusal notFound(String message) {
        return new Refusal(Kind.NOT_FOUND, message);
    }

    public static Refusal precondition(String message) {
        return new Refusal(Kind.PRECONDITION, message);
    }

    public static Refusal overloaded(String message) {
        return new Refusal(Kind.OVERLOADED, message);
    }

    public Kind kind() {
        return kind;
    }
}
