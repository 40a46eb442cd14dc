package dev.chunkyard.history;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.CellChanges;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.EditCodec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Cuts an edit into rows, and reads one back. A row's first byte is its form, plus 128 if the rest is deflated.
 *
 * <pre>
 * 0  one block   the state before, and after
 * 1  runs        their count, then as columns: the gap before each, its length, the state before, the state after
 * 2  any edit    as {@link EditCodec} has it: for block entities, biomes and tags
 * </pre>
 *
 * Numbers are varints. In columns, a paste deflates to little more than its entropy.
 */
final class RowCodec {
    /** {@code cell} is within the section, or {@link Schema#MANY}. */
    @SuppressWarnings("ArrayRecordComponent")
    record Row(int y, int cell, byte[] bytes) {}

    private record Run(int start, int end, BlockState before, BlockState after) {}

    private static final int ONE = 0;
    private static final int RUNS = 1;
    private static final int EDIT = 2;
    private static final int DEFLATED = 128;
    private static final int WORTH_DEFLATING = 64;

    private final States states;

    RowCodec(States states) {
        this.states = states;
    }

    List<Row> encode(ChunkEdit edit) throws IOException {
        List<Row> rows = new ArrayList<>();
        for (ChunkEdit.SectionEdit section : edit.sections()) {
            var entities = new LinkedHashMap<>(edit.entities());
            entities.keySet().removeIf(cell -> cell >> 12 != section.y());
            if (entities.isEmpty() && section.biomes().isEmpty()) {
                if (!section.blocks().isEmpty()) rows.add(plain(section.y(), section.blocks()));
                continue;
            }
            ChunkEdit part = new ChunkEdit(List.of(section), entities, Map.of());
            for (var plain : part.filter(cell -> !entities.containsKey(cell), _ -> false, _ -> false)
                    .sections()) rows.add(plain(plain.y(), plain.blocks()));
            ChunkEdit rest = part.filter(entities::containsKey, _ -> true, _ -> false);
            int cell = entities.size() == 1 && section.biomes().isEmpty()
                    ? entities.firstEntry().getKey() & 4095
                    : Schema.MANY;
            rows.add(new Row(section.y(), cell, pack(EDIT, EditCodec.encode(rest))));
        }
        if (!edit.tags().isEmpty())
            rows.add(new Row(Schema.TAGS_Y, Schema.MANY, pack(EDIT, EditCodec.encode(ChunkEdit.ofTags(edit.tags())))));
        return rows;
    }

    /** The bytes of another database's row, with this one's numbers for its states. */
    byte[] adopt(RowCodec other, int cell, byte[] bytes) throws IOException {
        if ((bytes[0] & 255) % DEFLATED == EDIT) return bytes;
        return encode(other.decode(new Row(0, cell, bytes))).getFirst().bytes();
    }

    ChunkEdit decode(Row row) throws IOException {
        int form = row.bytes()[0] & 255;
        var stored = new ByteArrayInputStream(row.bytes(), 1, row.bytes().length - 1);
        byte[] body;
        try (var in = form >= DEFLATED ? new InflaterInputStream(stored) : stored) {
            body = in.readAllBytes();
        }
        if (form % DEFLATED == EDIT) return EditCodec.decode(body);
        CodedInputStream in = CodedInputStream.newInstance(body);
        ChunkEdit.Builder edit = ChunkEdit.builder();
        int base = row.y() << 12;
        if (form == ONE)
            return edit.block(base | row.cell(), states.state(in.readUInt32()), states.state(in.readUInt32()))
                    .build();
        int count = in.readUInt32();
        int[] columns = new int[4 * count];
        for (int i = 0; i < columns.length; i++) columns[i] = in.readUInt32();
        for (int i = 0, cell = 0; i < count; i++) {
            BlockState before = states.state(columns[2 * count + i]);
            BlockState after = states.state(columns[3 * count + i]);
            cell += columns[i];
            for (int end = cell + columns[count + i]; cell < end; cell++) edit.block(base | cell, before, after);
        }
        return edit.build();
    }

    private Row plain(int y, CellChanges<BlockState> blocks) throws IOException {
        List<Run> runs = new ArrayList<>();
        blocks.forEachRun((start, end, before, after) -> runs.add(new Run(start, end, before, after)));
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(body, 256);
        boolean one = blocks.size() == 1;
        if (!one) {
            out.writeUInt32NoTag(runs.size());
            int next = 0;
            for (Run run : runs) {
                out.writeUInt32NoTag(run.start() - next);
                next = run.end();
            }
            for (Run run : runs) out.writeUInt32NoTag(run.end() - run.start());
        }
        for (Run run : runs) out.writeUInt32NoTag(states.number(run.before()));
        for (Run run : runs) out.writeUInt32NoTag(states.number(run.after()));
        out.flush();
        return new Row(y, one ? runs.getFirst().start() : Schema.MANY, pack(one ? ONE : RUNS, body.toByteArray()));
    }

    private static byte[] pack(int form, byte[] body) throws IOException {
        ByteArrayOutputStream row = new ByteArrayOutputStream();
        if (body.length < WORTH_DEFLATING) {
            row.write(form);
            row.write(body);
            return row.toByteArray();
        }
        row.write(form + DEFLATED);
        try (Deflater deflater = new Deflater(Deflater.BEST_SPEED);
                var out = new DeflaterOutputStream(row, deflater)) {
            out.write(body);
        }
        return row.toByteArray();
    }
}
