package dev.chunkyard.peer;

import com.google.common.net.HostAndPort;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.stream.Stream;

/** A node's name, and where the other nodes reach it. */
public record Peer(String name, HostAndPort address) {
    private static final int DEFAULT_PORT = 25592;

    /** Throws {@link IllegalArgumentException} with advice, as the other parsers here do. */
    public static String name(String text) {
        if (text.matches("[a-z0-9][a-z0-9-]{0,62}")) return text;
        throw new IllegalArgumentException("a node's name is up to 63 small letters, digits and hyphens");
    }

    public static String zone(String text) {
        if (text.matches("[\\w.-]{1,63}")) return text;
        throw new IllegalArgumentException("a zone's name is up to 63 letters, digits, dots, hyphens and underscores");
    }

    public static Peer parse(String text) {
        String[] parts = text.strip().split("=", 2);
        if (parts.length < 2 || !parts[1].matches("([a-zA-Z0-9.-]+|\\[[\\p{XDigit}:.]+])(:[1-9]\\d{0,4})?"))
            throw new IllegalArgumentException("a node is NAME=HOST:PORT, such as a=host1:25592"
                    + (text.contains("_") ? ", with no underscore" : ""));
        return new Peer(name(parts[0]), HostAndPort.fromString(parts[1]).withDefaultPort(DEFAULT_PORT));
    }

    public static List<Peer> list(String text) {
        List<Peer> peers = Stream.of(text.split(",", -1)).map(Peer::parse).toList();
        if (peers.stream().map(Peer::name).distinct().count() < peers.size()
                || peers.stream().map(Peer::address).distinct().count() < peers.size())
            throw new IllegalArgumentException("give each node its own name and its own address");
        return peers;
    }

    /** A member's id is its node's name, a dot, and an id that was made with its copy of the data. */
    public static String nameOf(String member) {
        return member.substring(0, member.indexOf('.'));
    }

    public boolean isLoopback() {
        try {
            return Stream.of(InetAddress.getAllByName(address.getHost())).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException _) {
            return false;
        }
    }

    @Override
    public String toString() {
        return name + "=" + address;
    }
}
