// The optional sound. The browser remembers the choice, and what has rung, for all its tabs.

const REMEMBERED = 2000;
const button = document.getElementById("sound");
const isOn = () => localStorage.getItem("sound") === "on";
let audio = null;

/** Each flag is a key for its series and one for its acquisition. */
export function ringOnce(flags) {
  const rung = JSON.parse(localStorage.getItem("rung") ?? "[]");
  const heard = [...rung, ...flags.filter(([series]) => rung.includes(series)).flat()];
  if (flags.some(([, acquisition]) => !heard.includes(acquisition))) play([660, 880]);
  const known = [...new Set([...rung, ...flags.flat()])];
  if (known.length > rung.length) localStorage.setItem("rung", JSON.stringify(known.slice(-REMEMBERED)));
}

export function warn() {
  play([440, 330, 220]);
}

function play(pitches) {
  if (!isOn()) return;
  wake();
  pitches.forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.18;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0.3 });
    volume.gain.setTargetAtTime(0, start, 0.15);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 1);
  });
}

/** Browsers keep a page mute until it has been touched, and the button must not hide that. */
function wake() {
  if (isOn()) {
    audio ??= Object.assign(new AudioContext(), { onstatechange: label });
    audio.resume();
  }
  label();
}

function isMuted() {
  return isOn() && audio?.state !== "running";
}

function label() {
  if (!button) return;
  button.setAttribute("aria-pressed", isOn() && !isMuted());
  button.querySelector("span").textContent = isMuted() ? "Touch for sound" : `Sound ${isOn() ? "on" : "off"}`;
}

button?.addEventListener("click", () => {
  localStorage.setItem("sound", isOn() && !isMuted() ? "off" : "on");
  play([880]);
});
for (const type of ["click", "keyup", "storage"]) addEventListener(type, wake);
wake();
