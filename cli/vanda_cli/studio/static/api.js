// Calls to the server. What it is asked follows from the state, and each answer knows whether it still holds.

import { draws, render, state } from "./state.js";

const RETRY_MILLISECONDS = 1000;
const headers = { Authorization: `Bearer ${encodeURIComponent(new URLSearchParams(location.search).get("token"))}` };

/** Resolves to the server's answer, which has `error` if it is a refusal. */
export async function call(action, request) {
  try {
    const body = request instanceof Blob ? request : JSON.stringify(request);
    const response = await fetch(`api/${action}`, { method: "POST", headers, body });
    return response.status === 413 ? { error: state.setup.limits_in_words.size } : await response.json();
  } catch {
    return { error: "Studio does not answer. Your work is kept, and the page goes on once Studio runs again.", isOffline: true };
  }
}

const questions = [];

/** Something that the page needs to know. `requestOf(view)` returns the request, or null while none is needed. */
export class Question {
  /** The latest answer, and its request. They may be out of date. */
  last = null;
  request = null;
  #key = null;
  #isRunning = false;

  constructor(action, requestOf) {
    Object.assign(this, { action, requestOf });
    questions.push(this);
  }

  get #wantedKey() {
    const request = this.requestOf(state.view);
    return request && JSON.stringify([state.setup.base, state.lessons, request]);
  }

  get isPending() {
    const key = this.#wantedKey;
    return key !== null && key !== this.#key;
  }

  /** The answer for the present state, or null. */
  get answer() {
    return this.#key !== null && this.#key === this.#wantedKey ? this.last : null;
  }

  /** One call runs at a time, so of many quick changes only the newest is sent. */
  async ask() {
    if (this.#isRunning || !(this.isPending || this.answer?.isOffline)) return;
    this.#isRunning = true;
    const [key, request] = [this.#wantedKey, this.requestOf(state.view)];
    this.last = await call(this.action, request);
    [this.#key, this.request] = [key, request];
    if (this.last.isOffline) {
      render();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
    this.#isRunning = false;
    render();
  }
}

export const isWaiting = () => questions.some((question) => question.isPending);
export const offlineError = () => questions.find((question) => question.last?.isOffline && question.answer)?.last.error;

const listeners = [];

/** Resolves once every question has its answer. */
export function answered() {
  return new Promise((resolve) => {
    listeners.push(resolve);
    render();
  });
}

draws(() => {
  if (!state.isPaused) for (const question of questions) question.ask();
  if (!isWaiting()) for (const resolve of listeners.splice(0)) resolve();
});
