//! The interfaces that it knows.

#![expect(clippy::too_many_arguments, reason = "`sol!` makes a constructor of each event")]

use alloy_sol_types::sol;

sol! {
    interface V2 {
        event Swap(address indexed sender, uint256 in0, uint256 in1, uint256 out0, uint256 out1, address indexed to);
        event Mint(address indexed sender, uint256 amount0, uint256 amount1);
        event Burn(address indexed sender, uint256 amount0, uint256 amount1, address indexed to);
        event Sync(uint112 reserve0, uint112 reserve1);
        event PairCreated(address indexed token0, address indexed token1, address pair, uint256 count);
        function getReserves() returns (uint256 reserve0, uint256 reserve1);
        function createPair(address a, address b);
    }

    interface V3 {
        event Swap(address indexed sender, address indexed recipient, int256 amount0, int256 amount1, uint160 sqrtPrice, uint128 liquidity, int24 tick);
        event Mint(address sender, address indexed owner, int24 indexed lower, int24 indexed upper, uint128 liquidity, uint256 amount0, uint256 amount1);
        event Burn(address indexed owner, int24 indexed lower, int24 indexed upper, uint128 liquidity, uint256 amount0, uint256 amount1);
        event Initialize(uint160 sqrtPrice, int24 tick);
        event PoolCreated(address indexed token0, address indexed token1, uint24 indexed fee, int24 spacing, address pool);
        event SetFeeProtocol(uint8 old0, uint8 old1, uint8 new0, uint8 new1);
        event FeeAmountEnabled(uint24 indexed fee, int24 indexed spacing);
        event OwnerChanged(address indexed from, address indexed to);
        function token0() returns (address);
        function token1() returns (address);
        function fee() returns (uint32);
        function tickSpacing() returns (int32);
        function liquidity() returns (uint128);
        function slot0() returns (uint256 sqrtPrice, int32 tick);
        function tickBitmap(int16 word) returns (uint256);
        function ticks(int24 tick) returns (uint128 gross, int128 net);
        function createPool(address a, address b, uint24 fee);
    }

    interface V4 {
        event Initialize(bytes32 indexed id, address indexed currency0, address indexed currency1, uint24 fee, int24 spacing, address hooks, uint160 sqrtPrice, int24 tick);
        event ProtocolFeeUpdated(bytes32 indexed id, uint24 fee);
        function unlock(bytes data);
        function extsload(bytes32 slot);
    }

    interface Erc20 {
        event Transfer(address indexed from, address indexed to, uint256 amount);
        event Approval(address indexed owner, address indexed spender, uint256 amount);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function totalSupply() returns (uint256);
        function balanceOf(address holder) returns (uint256);
        function transfer(address to, uint256 amount);
    }

    interface Erc4626 {
        event Deposit(address indexed sender, address indexed owner, uint256 assets, uint256 shares);
        event Withdraw(address indexed sender, address indexed receiver, address indexed owner, uint256 assets, uint256 shares);
        function asset() returns (address);
        function convertToAssets(uint256 shares) returns (uint256);
    }

    interface Erc8004 {
        function ownerOf(uint256 id) returns (address);
        function tokenURI(uint256 id) returns (string);
        function getAgentWallet(uint256 id) returns (address);
        function getSummary(uint256 id, address[] clients, string tag1, string tag2) returns (uint64 count, int128 value, uint8 decimals);
    }

    interface Admin {
        event Upgraded(address indexed implementation);
        event BeaconUpgraded(address indexed beacon);
        event AdminChanged(address from, address to);
        event OwnershipTransferred(address indexed from, address indexed to);
    }

    interface Governor {
        event ProposalCreated(uint256 id, address proposer, address[] targets, uint256[] values, string[] signatures, bytes[] calldatas, uint256 start, uint256 end, string description);
        event ProposalExecuted(uint256 id);
        event ProposalCanceled(uint256 id);
        event VotingDelaySet(uint256 from, uint256 to);
        event VotingPeriodSet(uint256 from, uint256 to);
        event ProposalThresholdSet(uint256 from, uint256 to);
        event QuorumNumeratorUpdated(uint256 from, uint256 to);
        event MinDelayChange(uint256 from, uint256 to);
        function castVote(uint256 id, uint8 support);
        function state(uint256 id);
    }

    // Aave V3's configurator, and Compound V2's comptroller and markets.
    interface Lending {
        event CollateralConfigurationChanged(address indexed asset, uint256 ltv, uint256 threshold, uint256 bonus);
        event ReserveFactorChanged(address indexed asset, uint256 from, uint256 to);
        event BorrowCapChanged(address indexed asset, uint256 from, uint256 to);
        event SupplyCapChanged(address indexed asset, uint256 from, uint256 to);
        event NewCollateralFactor(address market, uint256 from, uint256 to);
        event NewReserveFactor(uint256 from, uint256 to);
    }
}
