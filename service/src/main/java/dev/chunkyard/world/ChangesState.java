package dev.chunkyard.world;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a method that changes replicated state, and so is only for the state machine to call. A test holds to that. */
@Target(ElementType.METHOD)
public @interface ChangesState {}
