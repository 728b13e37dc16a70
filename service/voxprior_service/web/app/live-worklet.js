// On the audio thread: hands the microphone over in blocks, and plays the blocks that come back.

const BLOCK = Math.round(0.02 * sampleRate);
// Blocks that wait before playing starts, against jitter; and the most, so that no lag builds up.
const CUSHION = 3;
const MOST = 15;
const FULL_SCALE = 32768;

registerProcessor(
  "live",
  class extends AudioWorkletProcessor {
    heard = new Int16Array(BLOCK);
    filled = 0;
    waiting = /** @type {Int16Array[]} */ ([]);
    played = 0;
    playing = false;

    constructor() {
      super();
      this.port.onmessage = ({ data }) => {
        this.waiting.push(data);
        if (this.waiting.length > MOST) this.waiting.splice(1, MOST - CUSHION);
        this.playing ||= this.waiting.length >= CUSHION;
      };
    }

    /** @param {Float32Array[][]} inputs @param {Float32Array[][]} outputs */
    process([[input]], [[output]]) {
      for (let n = 0; n < output.length; n++) {
        this.hear(input?.[n] ?? 0);
        output[n] = this.playing ? this.next() : 0;
      }
      return true;
    }

    /** @param {number} sample */
    hear(sample) {
      this.heard[this.filled++] = Math.round(Math.max(-1, Math.min(1, sample)) * (FULL_SCALE - 1));
      if (this.filled < BLOCK) return;
      this.port.postMessage(this.heard);
      this.filled = 0;
    }

    next() {
      const sample = this.waiting[0][this.played++] / FULL_SCALE;
      if (this.played === this.waiting[0].length) {
        this.waiting.shift();
        this.played = 0;
        this.playing = this.waiting.length > 0;
      }
      return sample;
    }
  },
);
