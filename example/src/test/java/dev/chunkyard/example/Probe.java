package dev.chunkyard.example;

import com.google.common.base.Throwables;
import dev.chunkyard.client.Chunkyard;
import java.nio.file.Path;
import java.time.Duration;

/** Lists the worlds for each line of its input: an address, then perhaps an authority, a certificate and its key. */
public final class Probe {
    private Probe() {}

    public static void main(String[] args) {
        for (String line; (line = IO.readln()) != null; ) {
            String[] words = line.split("\t", -1);
            Chunkyard.Builder builder = Chunkyard.builder(words[0]).patience(Duration.ofSeconds(1));
            if (words.length > 1) builder.tls(Path.of(words[1]));
            if (words.length > 2) builder.clientCertificate(Path.of(words[2]), Path.of(words[3]));
            try (Chunkyard yard = builder.connect()) {
                IO.println("ok " + yard.worlds("").toList());
            } catch (RuntimeException e) {
                IO.println("error " + Throwables.getCausalChain(e).toString().replace('\n', ' '));
            }
        }
    }
}
