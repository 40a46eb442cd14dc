package dev.chunkyard.format;

/** The limits that both ends of the wire keep to. Each lies well above real use. */
public final class Limits {
    /** A chunk's NBT, inflated. */
    public static final int CHUNK_BYTES = 32 << 20;
    /** One gRPC message. */
    public static final int MESSAGE_BYTES = 48 << 20;
    /** All tags of a world. */
    public static final int WORLD_TAG_BYTES = 8 << 20;

    /** One file beside a map. */
    public static final int FILE_BYTES = 8 << 20;

    /** All files beside one map. */
    public static final int ALL_FILES_BYTES = 64 << 20;

    /** Files beside one map. */
    public static final int FILES = 1024;
    /** Nesting within one tag or block entity, which keeps its chunk within the game's 512. */
    public static final int NBT_DEPTH = 500;
    /** Tags within one tag or block entity. An array counts as one. */
    public static final int NBT_TAGS = 500_000;
    /** Keys at the root of a chunk or a world. */
    public static final int ROOT_KEYS = 16_384;
    /** Block entities in one chunk. */
    public static final int BLOCK_ENTITIES = 131_072;
    /** One palette entry's NBT. */
    public static final int BLOCK_STATE_BYTES = 2048;
    /** Entries in all palettes of one chunk or edit. */
    public static final int PALETTE_ENTRIES = 65_536;
    /** Chunks in one batch. */
    public static final int BATCH_CHUNKS = 1024;
    /** Sections that the edits of one batch touch. */
    public static final int BATCH_SECTIONS = 8192;
    /** Chunk coordinates lie within this distance of 0: a little beyond the game's world border. */
    public static final int CHUNK_COORDINATE = 2_000_000;
    /** The game's lowest section. */
    public static final int MIN_SECTION = -127;
    /** The game's highest section. */
    public static final int MAX_SECTION = 126;

    /** Of a player or a label that an edit is put down to. */
    public static final int ACTOR_NAME_CHARACTERS = 100;

    private Limits() {}
}
