// standin script, format 1
// request: Twice the input
// input: {"type":"integer"}
// output: {"type":"integer"}
// example: {"input":1,"output":2}
// example: {"input":4,"output":8,"held_out":true}
// uses: stock(): { [key: string]: Item } #00000000

export default async function (input: number) {
  api.stock();
  return input * 2;
}
