/** The exports of kernel.wasm, in AssemblyScript. src/simulation/Kernel.ts declares them for TypeScript. */
export { setChessTables } from "./chess/bitboards";
export { computeMoveFacts } from "./chess/facts";
export { createGraph, decodeEdges } from "./graph";
export { computeWeightChecksum, createIndividual, resetWeights, setWeight } from "./individual";
export { allocateBytes, freeBytes } from "./memory";
export { setImpulseResponse } from "./peaks";
export { createSubnetwork, extendSubnetwork, runSubnetworkTrial } from "./subnetwork";
export { getSpikes, getTickOffsets, setDrive, setDynamics } from "./tickSteps";
export { resetWholeNetwork, runWholeNetwork } from "./wholeNetwork";
