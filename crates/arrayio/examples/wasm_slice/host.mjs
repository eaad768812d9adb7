// Runs the module under node. In a browser's worker, `read_file` would use FileReaderSync or a range request.
import fs from "node:fs";

const [module, path, name, start, stop] = process.argv.slice(2);
const file = fs.openSync(path);
// The memory moves when it grows, and pointers arrive as signed numbers.
const bytes = (at, length) => new Uint8Array(instance.exports.memory.buffer, at >>> 0, length >>> 0);
const host = {
  file_size: () => fs.fstatSync(file, { bigint: true }).size,
  read_file: (to, length, offset) => fs.readSync(file, bytes(to, length), { position: offset }),
  get_name: (to, room) => new TextEncoder().encodeInto(name, bytes(to, room)).written,
  print: (text, length) => console.log(new TextDecoder().decode(bytes(text, length))),
};
const { instance } = await WebAssembly.instantiate(fs.readFileSync(module), { host });
instance.exports.slice(BigInt(start), BigInt(stop));
