package dev.chunkyard.node;

/** One thing that brings a cluster nearer to an even spread. Its text says what the cluster is doing. */
sealed interface Step {
    /** Has a node fetch a group, and join it. */
    record Invite(GroupView group, String node) implements Step {
        @Override
        public String toString() {
            return "copying group " + group.firstSlot() + " to node " + node;
        }
    }

    record Drop(GroupView group, String node) implements Step {
        @Override
        public String toString() {
            return "taking group " + group.firstSlot() + " off node " + node;
        }
    }

    record Lead(GroupView group, String node) implements Step {
        @Override
        public String toString() {
            return "handing the lead of group " + group.firstSlot() + " to node " + node;
        }
    }

    record Split(GroupView group, int at) implements Step {
        @Override
        public String toString() {
            return "splitting group " + at + " off group " + group.firstSlot();
        }
    }

    /** Takes a node that holds nothing off the list. */
    record Forget(String node) implements Step {
        @Override
        public String toString() {
            return "taking node " + node + " off the list";
        }
    }
}
