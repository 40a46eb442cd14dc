package dev.chunkyard.history;

import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.chunkyard.format.BlockState;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** The numbers that stand for block states in rows, as one connection sees them. A number is never given out again. */
final class States {
    private static final int REMEMBERED = 50_000;

    private final Sql sql;
    private final Map<BlockState, Integer> numbers = new HashMap<>();
    private final Map<Integer, BlockState> states = new HashMap<>();

    States(Sql sql) {
        this.sql = sql;
    }

    int number(BlockState state) throws IOException {
        if (numbers.get(state) instanceof Integer known) return known;
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeUTF(state.name());
        out.writeShort(state.properties().size());
        state.properties().forEach((key, value) -> {
            out.writeUTF(key);
            out.writeUTF(value);
        });
        Object spelling = out.toByteArray();
        long number = sql.find("SELECT id FROM states WHERE spelling = ?", spelling) instanceof Long stored
                ? stored
                : sql.number("INSERT INTO states(spelling) VALUES(?) RETURNING id", spelling);
        if (numbers.size() == REMEMBERED) numbers.clear();
        numbers.put(state, (int) number);
        return (int) number;
    }

    BlockState state(int number) throws IOException {
        if (states.get(number) instanceof BlockState known) return known;
        byte[] spelling = sql.one("SELECT spelling FROM states WHERE id = ?", row -> row.getBytes(1), number);
        ByteArrayDataInput in = ByteStreams.newDataInput(spelling);
        String name = in.readUTF();
        Map<String, String> properties = new HashMap<>();
        for (int left = in.readUnsignedShort(); left > 0; left--) properties.put(in.readUTF(), in.readUTF());
        BlockState state = BlockState.of(name, properties);
        states.put(number, state);
        return state;
    }
}
